// Package state is what a process function remembers for each key: a [Value], a [List] or a [Map].
//
// State is declared in the function's setup, and used in its handlers, where it always stands for that of the
// current key. It goes into checkpoints under its name. A key with no state and no timers takes no memory.
// See package [github.com/freshet-sql/freshet/operators/process].
//
// State of every kind holds copies, so a change to what was read is kept only if it is stored again. Its types
// may be built of anything but interfaces, channels and functions. A type's own MarshalBinary and UnmarshalBinary
// are used if it has them. A misuse, or a value that cannot be stored, fails the query once the handler has returned.
package state

import (
	"encoding/binary"
	"iter"

	"github.com/freshet-sql/freshet/internal/gostate"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Owner is what state is declared on: the *process.Function that a setup is given.
type Owner interface{ gostate.Owner }

// Value is state that holds one T for each key, or none.
type Value[T any] struct {
	store gostate.Store
	codec codec[T]
}

// NewValue declares a [Value]. Its name identifies it in checkpoints.
func NewValue[T any](f Owner, name string) *Value[T] {
	host := gostate.HostOf(f)
	c := newCodec[T](host, name)
	return &Value[T]{host.AddStore(name, "value of "+c.Layout(), false), c}
}

// Get returns the value, or the zero T and false if there is none.
func (v *Value[T]) Get() (value T, found bool) {
	if _, stored, found := v.store.Last(); found {
		return v.codec.decode(stored), true
	}
	return value, false
}

// Set replaces the value.
func (v *Value[T]) Set(value T) { v.store.Put("", v.codec.encode(value)) }

// Clear removes the value.
func (v *Value[T]) Clear() { v.store.Clear() }

// List is state that holds a sequence of Ts for each key. It stores them as a [Value] does, but each by
// itself, so adding to a long list is cheap.
type List[T any] struct {
	store gostate.Store
	codec codec[T]
	place []byte
}

// NewList declares a [List]. Its name identifies it in checkpoints.
func NewList[T any](f Owner, name string) *List[T] {
	host := gostate.HostOf(f)
	c := newCodec[T](host, name)
	return &List[T]{store: host.AddStore(name, "list of "+c.Layout(), false), codec: c}
}

// Append adds values to the end.
func (l *List[T]) Append(values ...T) {
	for _, value := range values {
		l.place = binary.AppendUvarint(l.place[:0], uint64(l.store.Len()))
		l.store.Put(vec.View(l.place), l.codec.encode(value))
	}
}

// Len returns the number of values.
func (l *List[T]) Len() int { return l.store.Len() }

// All yields the values in order, as they are when the loop starts. The loop may change the list.
func (l *List[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, stored := range l.store.All() {
			if !yield(l.codec.decode(stored)) {
				return
			}
		}
	}
}

// Clear removes every value.
func (l *List[T]) Clear() { l.store.Clear() }

// Map is state that holds a map for each key. It stores each entry as a [Value] does.
// Two Ms are the same if they are stored alike, so use times of one zone, and pointers count by what they point to.
type Map[M comparable, V any] struct {
	store  gostate.Store
	keys   codec[M]
	values codec[V]
}

// NewMap declares a [Map]. Its name identifies it in checkpoints.
func NewMap[M comparable, V any](f Owner, name string) *Map[M, V] {
	return newMap[M, V](gostate.HostOf(f), name, "map", false)
}

// NewBroadcastMap declares one [Map] for all keys. Only the handler of process.OnBroadcast can change it, and must do
// so alike in every instance: by the change that it is given and the broadcast maps alone.
func NewBroadcastMap[M comparable, V any](f Owner, name string) *Map[M, V] {
	return newMap[M, V](gostate.HostOf(f), name, "broadcast map", true)
}

func newMap[M comparable, V any](host gostate.Host, name, kind string, broadcast bool) *Map[M, V] {
	keys, values := newCodec[M](host, name), newCodec[V](host, name)
	return &Map[M, V]{host.AddStore(name, kind+" from "+keys.Layout()+" to "+values.Layout(), broadcast), keys, values}
}

// Get returns the value of an entry, or the zero V and false if there is none.
func (m *Map[M, V]) Get(key M) (value V, found bool) {
	if stored, found := m.store.Get(m.keys.encode(key)); found {
		return m.values.decode(stored), true
	}
	return value, false
}

// Set adds or replaces an entry.
func (m *Map[M, V]) Set(key M, value V) { m.store.Put(m.keys.encode(key), m.values.encode(value)) }

// Delete removes an entry, if there is one.
func (m *Map[M, V]) Delete(key M) { m.store.Delete(m.keys.encode(key)) }

// Len returns the number of entries.
func (m *Map[M, V]) Len() int { return m.store.Len() }

// All yields the entries in the order in which they were last set, as they are when the loop starts.
// The loop may change the map.
func (m *Map[M, V]) All() iter.Seq2[M, V] {
	return func(yield func(M, V) bool) {
		for key, value := range m.store.All() {
			if !yield(m.keys.decode(key), m.values.decode(value)) {
				return
			}
		}
	}
}

// Clear removes every entry.
func (m *Map[M, V]) Clear() { m.store.Clear() }
