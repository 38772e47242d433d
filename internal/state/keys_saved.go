package state

import (
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Track gives keys entries of their own. The owner tells the log which keys are new or changed;
// [Keys.Delete] tells it of those that go. Keys that only name what other stores hold need none of this.
func (k *Keys) Track(journal *Journal, section saved.Section, contents Contents) *Log {
	k.log = journal.Track(section, k, contents)
	return k.log
}

// Name implements [Namer]. The key is the entry's Group.
func (k *Keys) Name(e *saved.Entry, id int32) { e.Group = appendValues(e.Group, k.columns, id) }

func (k *Keys) warm(ids []int32) {
	for _, column := range k.columns {
		column.Warm(ids)
	}
}

func appendValues(b []byte, columns []*Column, id int32) []byte {
	for _, column := range columns {
		b = saved.AppendValue(b, column.Get(id))
	}
	return b
}

// Identify implements [Namer].
func (k *Keys) Identify(entries []saved.Entry) ([]int32, error) {
	columns := k.vectors(len(entries))
	for row := range entries {
		r := saved.NewReader(entries[row].Group)
		readValues(&r, columns, row)
		if r.Require(!r.More()); r.Err() != nil {
			return nil, r.Err()
		}
	}
	return k.Add(columns, len(entries)), nil
}

// vectors returns room for n keys.
func (k *Keys) vectors(n int) []*vec.Vector {
	for _, column := range k.columns[len(k.read):] {
		k.read = append(k.read, &vec.Vector{Layout: column.layout})
	}
	for _, column := range k.read {
		column.Resize(n)
	}
	return k.read
}

func readValues(r *saved.Reader, columns []*vec.Vector, row int) {
	for _, column := range columns {
		column.Set(row, r.ValueOf(column.Layout))
	}
}

// Within names keys whose first column holds a number that owners names. The other columns go into the Item.
func (k *Keys) Within(owners Namer) Namer { return members{k, owners} }

type members struct {
	keys   *Keys
	owners Namer
}

func (m members) Name(e *saved.Entry, id int32) {
	m.owners.Name(e, int32(m.keys.columns[0].Get(id).Int()))
	e.Item = appendValues(e.Item, m.keys.columns[1:], id)
}

func (m members) Identify(entries []saved.Entry) ([]int32, error) {
	owners, err := m.owners.Identify(entries)
	if err != nil {
		return nil, err
	}
	columns := m.keys.vectors(len(entries))
	for row, owner := range owners {
		columns[0].Ints[row] = int64(owner)
		r := saved.NewReader(entries[row].Item)
		readValues(&r, columns[1:], row)
		if entries[row].Item = r.Rest(); r.Err() != nil {
			return nil, r.Err()
		}
	}
	return m.keys.Add(columns, len(entries)), nil
}

func (m members) warm(ids []int32) { m.keys.warm(ids) }
