package saved

import (
	"encoding/binary"
	"slices"
)

// Translation adapts the entries of a stored operator to a planned one that [Match] has accepted.
type Translation struct {
	rows         [2]picks
	added, calls picks

	fields  [][]byte
	bytes   []byte
	entries []Entry
}

// picks chooses from a list of stored fields. A position of -1 gives an empty part.
type picks struct {
	stored    int
	positions []int
}

func newPicks[T any](stored, planned []T, same func(a, b T) bool) picks {
	return picks{len(stored), locate(stored, planned, same)}
}

func (p picks) changes() bool {
	for i, at := range p.positions {
		if at != i {
			return true
		}
	}
	return p.stored != len(p.positions)
}

// Translate returns nil if the entries of one shape are those of the other as they stand.
func Translate(from, to *Shape) *Translation {
	t := &Translation{added: newPicks(from.Added, to.Added, Column.holdsSame), calls: newPicks(from.Calls, to.Calls, Call.holdsSame)}
	changes := t.added.changes() || t.calls.changes()
	for i := range min(len(from.Inputs), len(to.Inputs), len(t.rows)) {
		t.rows[i] = newPicks(from.Inputs[i].Columns, to.Inputs[i].Columns, Column.holdsSame)
		// Only state with a time to live has times in its entries.
		changes = changes || t.rows[i].changes() || (from.Inputs[i].TTL == 0) != (to.Inputs[i].TTL == 0)
	}
	if !changes {
		return nil
	}
	return t
}

// Apply returns a run of entries as the planned operator would have written them. They are valid until the next call.
func (t *Translation) Apply(run []Entry) ([]Entry, error) {
	t.entries, t.bytes = t.entries[:0], t.bytes[:0]
	for _, e := range run {
		item, value, start := NewReader(e.Item), NewReader(e.Value), len(t.bytes)
		switch section := item.Section(); {
		case item.Err() != nil:
			return nil, item.Err()
		case section >= firstCall:
			t.renumber(e, section, item.Rest())
			continue
		case section == Totals:
			t.pick(t.calls, &value, func(r *Reader) { r.Part() })
		case section == Rows, section == RightRows:
			t.pick(t.rows[section-Rows], &value, skipValue)
		case section == AddedRows:
			t.pick(t.added, &value, skipValue)
		case section == Extended:
			for t.pick(t.rows[0], &value, skipValue); value.More(); {
				value.Require(value.Int64() == 1)
				t.bytes = AppendInt(t.bytes, 1)
				t.pick(t.added, &value, skipValue)
			}
		}
		if value.Err() != nil {
			return nil, value.Err()
		}
		t.bytes = append(t.bytes, value.Rest()...)
		t.entries = append(t.entries, Entry{Group: e.Group, Item: e.Item, Value: slices.Clip(t.bytes[start:])})
	}
	return t.entries, nil
}

func skipValue(r *Reader) { r.Value() }

func (t *Translation) pick(p picks, r *Reader, skip func(*Reader)) {
	t.fields = t.fields[:0]
	for range p.stored {
		before := r.rest
		skip(r)
		t.fields = append(t.fields, before[:len(before)-len(r.rest)])
	}
	for _, at := range p.positions {
		if at < 0 {
			t.bytes = append(t.bytes, 0)
		} else {
			t.bytes = append(t.bytes, t.fields[at]...)
		}
	}
}

// renumber gives an entry of a call to the planned calls that continue it, if any do.
func (t *Translation) renumber(e Entry, section Section, rest []byte) {
	stored := int(section-firstCall) / 2
	for call, at := range t.calls.positions {
		if start := len(t.bytes); at == stored {
			t.bytes = append(binary.AppendUvarint(t.bytes, uint64(Elements(call)+section-Elements(stored))), rest...)
			t.entries = append(t.entries, Entry{Group: e.Group, Item: slices.Clip(t.bytes[start:]), Value: e.Value})
		}
	}
}
