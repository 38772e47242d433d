package state

import "github.com/freshet-sql/freshet/internal/saved"

// TrackMark keeps a number that only grows and belongs to no key, such as a time.
// A restore raises it to the greatest that any instance had.
func (j *Journal) TrackMark(section saved.Section, value *int64) {
	if j == nil {
		return
	}
	m := &mark{value: value, start: *value}
	m.log = j.Track(section, m, Contents{})
	j.BeforeSave(m.update)
}

// mark puts the value in the Item, since instances would overwrite each other's entry.
// One that deletes a value puts another at least as great, so the greatest is never lost.
type mark struct {
	value  *int64
	start  int64
	log    *Log
	stored []int64 // by number
	ids    []int32
}

func (m *mark) Name(e *saved.Entry, id int32) { e.Item = saved.AppendInt(e.Item, m.stored[id]) }

func (m *mark) Identify(entries []saved.Entry) ([]int32, error) {
	m.ids = m.ids[:0]
	for i := range entries {
		r := saved.NewReader(entries[i].Item)
		value := r.Int64()
		if entries[i].Item = r.Rest(); r.Err() != nil {
			return nil, r.Err()
		}
		m.ids, m.stored, *m.value = append(m.ids, int32(len(m.stored))), append(m.stored, value), max(*m.value, value)
	}
	return m.ids, nil
}

func (m *mark) update() {
	if *m.value == m.start || len(m.stored) == 1 && m.stored[0] == *m.value {
		return
	}
	m.log.RemoveAll()
	m.stored = append(m.stored[:0], *m.value)
	m.log.Change(0)
}
