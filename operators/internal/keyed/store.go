package keyed

import (
	"iter"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Store keeps entries for each key, in the order in which they were last put. An entry is an item,
// which identifies it within its key, and a value. Values, lists, maps and timers are all made of these.
//
// The exported methods work on the current key. They copy the strings that they are given,
// and those that they return stay valid for good.
type Store struct {
	in        *Instance
	name      string
	tag       string // starts the item of each saved entry
	broadcast bool

	entries *state.Keys // by the number of the key, and the item
	values  *state.Column
	order   state.Lists
	counts  paged.Array[int32] // by key
	probe   []*vec.Vector
	spare   []entry

	marks   paged.Array[mark]
	changed state.Lists // one list, in the order of the last put
}

type entry struct{ item, value string }

// everyKey is the key of a broadcast store's entries.
const everyKey = 0

func newStore(in *Instance, name, tag string, broadcast bool) *Store {
	return &Store{
		in: in, name: name, tag: tag, broadcast: broadcast,
		entries: state.NewKeys([]vec.Layout{vec.Int, vec.String}), values: state.NewColumn(vec.String),
		probe: []*vec.Vector{{Layout: vec.Int, Ints: []int64{0}}, {Layout: vec.String, Strings: []string{""}}},
	}
}

// current returns the key that a call is about, or refuses the call.
func (s *Store) current(writes bool) (key int32, ok bool) {
	switch scope := s.in.scope; {
	case !s.broadcast && scope == inKey:
		return s.in.key, true
	case !s.broadcast:
		s.in.refuse("the state %s belongs to a key, so only the handler of a keyed row or of a timer can use it", diag.Quote(s.name))
	case scope == inBroadcast || scope == inKey && !writes:
		return everyKey, true
	default:
		s.in.refuse("the state %s is broadcast, so handlers can read it, and only that of the broadcast input can change it", diag.Quote(s.name))
	}
	return state.None, false
}

// Len returns the number of entries.
func (s *Store) Len() int {
	key, ok := s.current(false)
	if !ok || int(key) >= s.counts.Len() {
		return 0
	}
	return int(*s.counts.At(key))
}

// Last returns the entry that was put last, if there is any.
func (s *Store) Last() (item, value string, found bool) {
	if key, ok := s.current(false); ok {
		if id := s.order.Last(key); id != state.None {
			return s.itemOf(id), s.values.Text(id), true
		}
	}
	return "", "", false
}

// Get returns the value of an item, if it has one.
func (s *Store) Get(item string) (value string, found bool) {
	if key, ok := s.current(false); ok {
		if id := s.find(key, item); id != state.None {
			return s.values.Text(id), true
		}
	}
	return "", false
}

// Put adds or replaces an entry.
func (s *Store) Put(item, value string) {
	if key, ok := s.current(true); ok {
		s.noteChange(s.put(key, item, value))
	}
}

// Delete removes an entry, if there is one.
func (s *Store) Delete(item string) {
	if key, ok := s.current(true); ok {
		if id := s.find(key, item); id != state.None {
			s.remove(id)
		}
	}
}

// Clear removes every entry.
func (s *Store) Clear() {
	if key, ok := s.current(true); ok {
		for id := s.order.First(key); id != state.None; id = s.order.First(key) {
			s.remove(id)
		}
	}
}

// All yields the entries as they are when the loop starts, so the loop may change them.
func (s *Store) All() iter.Seq2[string, string] {
	return func(yield func(item, value string) bool) {
		key, ok := s.current(false)
		if !ok {
			return
		}
		entries := s.spare
		s.spare = nil // a loop within this one needs its own
		for id := s.order.First(key); id != state.None; id = s.order.Next(id) {
			entries = append(entries, entry{s.itemOf(id), s.values.Text(id)})
		}
		for _, e := range entries {
			if !yield(e.item, e.value) {
				break
			}
		}
		clear(entries)
		s.spare = entries[:0]
	}
}

func (s *Store) keyOf(id int32) int32 { return int32(s.entries.Column(0).Get(id).Int()) }

func (s *Store) itemOf(id int32) string { return s.entries.Column(1).Text(id) }

func (s *Store) probeFor(key int32, item string) []*vec.Vector {
	s.probe[0].Ints[0], s.probe[1].Strings[0] = int64(key), item
	return s.probe
}

func (s *Store) find(key int32, item string) int32 {
	// A key often has just one entry, which takes no hashing to find.
	if last := s.order.Last(key); last == state.None || s.itemOf(last) == item {
		return last
	}
	return s.entries.Find(s.probeFor(key, item), 1)[0]
}

func (s *Store) put(key int32, item, value string) int32 {
	id := s.order.Last(key)
	if id == state.None || s.itemOf(id) != item {
		before := s.entries.Len()
		if id = s.entries.Add(s.probeFor(key, item), 1)[0]; s.entries.Len() > before {
			s.count(key, 1)
		} else {
			s.order.Remove(key, id)
		}
		s.order.Append(key, id)
	}
	s.values.Set(id, vec.StringValue(value))
	return id
}

func (s *Store) remove(id int32) {
	key := s.keyOf(id)
	s.noteRemoval(id)
	s.order.Remove(key, id)
	s.values.Release(id)
	s.entries.Delete(id)
	s.count(key, -1)
}

func (s *Store) count(key, change int32) {
	s.counts.Grow(int(key) + 1)
	if *s.counts.At(key) += change; !s.broadcast {
		*s.in.operator.entryCounts.At(key) += change
	}
}

func (s *Store) bytes() int {
	return s.entries.Bytes() + s.values.Bytes() + s.order.Bytes() + s.counts.Bytes() +
		paged.SliceBytes(s.spare) + s.marks.Bytes() + s.changed.Bytes()
}
