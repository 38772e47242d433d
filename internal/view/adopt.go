package view

import (
	"math"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Former describes the rows that a view had under another query.
type Former struct {
	Width int
	// Key is as [View.Key] was.
	Key []int
	// Picks gives the position that each of the view's columns had.
	Picks []int
}

// Adopt fills a view whose job has not started with some columns of its former rows. Its next save holds them all.
func (v *View) Adopt(former Former, entries saved.Entries) error {
	t, row := v.status.Load().table, make([]vec.Value, former.Width)
	for run := range entries {
		batch := t.newBatch(len(run))
		for _, entry := range run {
			count, err := former.read(entry, row)
			if err != nil {
				return err
			}
			for range count {
				for i, column := range batch.Columns {
					value := row[former.Picks[i]]
					if !value.IsNull() && value.Layout() != column.Layout {
						return saved.ErrMalformed
					}
					column.Append(value)
				}
				batch.EndRow(changelog.Insert)
			}
		}
		t.apply([]*vec.Batch{batch}, false, nil)
	}
	return nil
}

// read fills row from an entry, and returns how often the view had it.
func (f Former) read(entry saved.Entry, row []vec.Value) (count uint64, err error) {
	group, value := saved.NewReader(entry.Group), saved.NewReader(entry.Value)
	count = value.Uint()
	value.Require(count <= 1 || f.Key == nil && count <= math.MaxInt32)
	for _, position := range f.Key {
		row[position] = group.Value()
	}
	for position := range row {
		if f.Key == nil {
			row[position] = group.Value()
		} else if count > 0 && !slices.Contains(f.Key, position) {
			row[position] = value.Value()
		}
	}
	value.Require(group.Err() == nil)
	return count, value.Err()
}
