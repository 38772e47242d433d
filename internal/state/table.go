package state

import (
	"iter"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Table keeps one row for each key.
type Table struct {
	key   []int
	keys  *Keys
	codec *Codec
	rows  texts

	journal *Journal
}

// NewTable returns an empty table of rows with these columns, of which those at key identify a row.
func NewTable(layouts []vec.Layout, key []int) *Table {
	keyLayouts := make([]vec.Layout, len(key))
	for i, position := range key {
		keyLayouts[i] = layouts[position]
	}
	return &Table{key: key, keys: NewKeys(keyLayouts), codec: NewCodec(layouts)}
}

// Len returns the number of rows.
func (t *Table) Len() int { return t.keys.Len() }

// Apply takes changes by key: an addition replaces the key's row, and a retraction removes it whatever
// its other columns say. It returns the exact retract stream of what happened, which may be empty.
func (t *Table) Apply(batch *vec.Batch) *vec.Batch {
	ids := t.keys.Add(batch.Pick(t.key), batch.Len)
	t.rows.places.Grow(t.keys.Bound())
	rows, kinds := make([]string, 0, batch.Len), make([]changelog.Kind, 0, batch.Len)
	for i, row := range t.codec.Encode(batch.Columns, batch.Len) {
		id, kind := ids[i], batch.Kind(i)
		if kind == changelog.UpdateBefore && i+1 < batch.Len && ids[i+1] == id {
			continue
		}
		if kind.Retracts() {
			row = ""
		}
		old := t.rows.get(id)
		if old == row {
			continue
		}
		t.keys.log.Change(id)
		switch t.rows.set(id, row); {
		case old == "":
			rows, kinds = append(rows, t.rows.get(id)), append(kinds, changelog.Insert)
		case row == "":
			rows, kinds = append(rows, old), append(kinds, changelog.Delete)
		default:
			rows, kinds = append(rows, old, t.rows.get(id)), append(kinds, changelog.UpdateBefore, changelog.UpdateAfter)
		}
	}
	for i := range batch.Kinds {
		if t.rows.get(ids[i]) == "" {
			t.keys.Delete(ids[i])
		}
	}
	return &vec.Batch{Len: len(rows), Columns: t.codec.Decode(rows), Kinds: kinds}
}

// Batches yields the rows as inserts. The table must not change meanwhile.
func (t *Table) Batches() iter.Seq[*vec.Batch] {
	return func(yield func(*vec.Batch) bool) {
		var rows []string
		for id, bound := int32(0), int32(t.keys.Bound()); id < bound; id++ {
			if row := t.rows.get(id); row != "" {
				rows = append(rows, row)
			}
			if len(rows) == vec.BatchSize || id == bound-1 && len(rows) > 0 {
				if !yield(&vec.Batch{Len: len(rows), Columns: t.codec.Decode(rows)}) {
					return
				}
				rows = rows[:0]
			}
		}
	}
}
