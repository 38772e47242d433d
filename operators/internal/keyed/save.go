package keyed

import (
	"encoding/binary"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/processdef"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Each entry of a store is saved as one entry. Its group is the key, or nothing for broadcast state.
// Its item is the store's tag and then the entry's own item: nothing for a value, the position as a varint
// for a list, the encoded key for a map, and for a timer its microseconds as eight sortable bytes.
// Entries are saved in the order in which they were last put, which is the order that stores keep.

// A tag is a section. That of named state is followed by the name, as a length and its bytes.
const (
	namedState = saved.Own + iota
	eventTimers
	processingTimers
)

func tagOfState(name string) string {
	return string(append(binary.AppendUvarint([]byte{byte(namedState)}, uint64(len(name))), name...))
}

func (c Clock) tag() string {
	return string([]byte{byte([...]saved.Section{eventTimers, processingTimers}[c])})
}

// mark is how an entry stands with the checkpoints.
type mark struct{ changed, saved bool }

func (s *Store) markOf(id int32) *mark {
	s.marks.Grow(int(id) + 1)
	return s.marks.At(id)
}

func (s *Store) noteChange(id int32) {
	if !s.in.operator.checkpointed {
		return
	}
	m := s.markOf(id)
	if m.changed {
		s.changed.Remove(0, id)
	}
	m.changed = true
	s.changed.Append(0, id)
}

// noteRemoval records a deletion at once, since the entry's key may be gone by the next checkpoint.
func (s *Store) noteRemoval(id int32) {
	o := s.in.operator
	if !o.checkpointed {
		return
	}
	m := s.markOf(id)
	if m.changed {
		s.changed.Remove(0, id)
	}
	if m.saved {
		o.removals.Delete(o.identify(s, id))
	}
	*m = mark{}
}

// identify returns the group and the item of an entry, which the next call overwrites.
func (o *operator) identify(s *Store, id int32) (group, item []byte) {
	o.group, o.item = o.group[:0], append(append(o.item[:0], s.tag...), s.itemOf(id)...)
	for i := 0; !s.broadcast && i < len(o.oneKey.Columns); i++ {
		o.group = saved.AppendValue(o.group, o.keys.Column(i).Get(s.keyOf(id)))
	}
	return o.group, o.item
}

// Save implements [dataflow.Keeper]. Removals come first, because an entry may have come back since.
func (o *operator) Save(delta *saved.Delta) error {
	delta.Take(&o.removals)
	var value []byte
	for _, s := range o.stores {
		for id := s.changed.First(0); id != state.None; id = s.changed.First(0) {
			s.changed.Remove(0, id)
			*s.markOf(id) = mark{saved: true}
			group, item := o.identify(s, id)
			value = append(value[:0], s.values.Text(id)...)
			delta.Put(group, item, value)
		}
	}
	return nil
}

// Restore implements [dataflow.Keeper].
func (o *operator) Restore(_ *saved.Shape, entries saved.Entries) error {
	for run := range entries {
		for _, e := range run {
			if err := o.restore(e); err != nil {
				return processdef.Named(o.node.Name, err)
			}
		}
	}
	// The broadcast input had loaded by the first barrier.
	o.loading = false
	if o.ended = o.host.Watermark() == dataflow.AfterAll; !o.ended {
		o.watermark = o.host.Watermark()
	}
	o.schedule()
	return nil
}

func (o *operator) restore(e saved.Entry) error {
	s, t, item, err := o.storeOf(e.Item)
	if err != nil {
		return err
	}
	key := int32(everyKey)
	if !s.broadcast {
		if key, err = o.restoreKey(e.Group); err != nil {
			return err
		}
	}
	switch {
	case s.broadcast && len(e.Group) > 0, t != nil && len(item) != len(t.item):
		return saved.ErrMalformed
	case t != nil:
		s.markOf(t.add(key, item)).saved = true
	default:
		s.markOf(s.put(key, item, vec.View(e.Value))).saved = true
	}
	return nil
}

// storeOf splits a saved item into its store, that store's timers if it holds any, and its own item.
func (o *operator) storeOf(tagged []byte) (_ *Store, _ *timers, item string, _ error) {
	owns := func(s *Store) bool { return len(tagged) >= len(s.tag) && string(tagged[:len(s.tag)]) == s.tag }
	for _, t := range o.in.timers {
		if t != nil && owns(t.Store) {
			return t.Store, t, vec.View(tagged[len(t.tag):]), nil
		}
	}
	for _, s := range o.in.stores {
		if owns(s) {
			return s, nil, vec.View(tagged[len(s.tag):]), nil
		}
	}
	return nil, nil, "", diag.Errorf(diag.ErrIncompatible, "it was saved with state or timers that it no longer declares")
}

func (o *operator) restoreKey(group []byte) (int32, error) {
	r := saved.NewReader(group)
	for _, column := range o.oneKey.Columns {
		value := r.Value()
		if !value.IsNull() && value.Layout() != column.Layout {
			return state.None, saved.ErrMalformed
		}
		column.Set(0, value)
	}
	if r.More() || r.Err() != nil {
		return state.None, saved.ErrMalformed
	}
	key := o.keys.Add(o.oneKey.Columns, 1)[0]
	o.entryCounts.Grow(o.keys.Bound())
	return key, nil
}
