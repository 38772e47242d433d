package cdc

import (
	"fmt"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors/internal/sqldb"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Cell takes one declared column from a row whose values a client library gives as V.
type Cell[V any] struct {
	Index   int
	Convert func(V) (vec.Value, error)
}

// Bindings add the rows of one table of the database to each target that stands for it.
type Bindings[V any] []*binding[V]

type binding[V any] struct {
	target *Target
	name   Name
	// cells has no Convert for metadata.
	cells         []Cell[V]
	times         []*sqldb.Reader
	before, after []vec.Value
}

// Bind fits a table of the database to its targets. find is asked for each physical column that is read.
func Bind[V any](targets []*Target, name Name, find func(*Target, changelog.Field) (Cell[V], error)) (Bindings[V], error) {
	var bindings Bindings[V]
	for _, target := range targets {
		n := len(target.Read)
		b := &binding[V]{target, name, make([]Cell[V], n), make([]*sqldb.Reader, n), make([]vec.Value, n), make([]vec.Value, n)}
		for i, column := range target.Read {
			var err error
			switch column.Metadata {
			case "":
				b.cells[i], err = find(target, column.Field)
			case keyTime:
				b.times[i] = sqldb.NewReader(column.Type, target.Zone)
			}
			if err != nil {
				return nil, b.inColumn(i, fmt.Errorf("%w: make the declaration match the database", err))
			}
		}
		bindings = append(bindings, b)
	}
	return bindings, nil
}

// Insert adds a new row.
func (bindings Bindings[V]) Insert(row []V) error { return bindings.add(changelog.Insert, row) }

// Delete adds the removal of a row. For an upsert stream only its key is read.
func (bindings Bindings[V]) Delete(row []V) error { return bindings.add(changelog.Delete, row) }

func (bindings Bindings[V]) add(kind changelog.Kind, row []V) error {
	for _, b := range bindings {
		if err := b.convert(kind, row, b.after); err != nil {
			return err
		}
		b.target.add(kind, b.after)
	}
	return nil
}

// Update adds a change to a row. For an upsert stream only the key of before is read.
func (bindings Bindings[V]) Update(before, after []V) error {
	for _, b := range bindings {
		if err := b.convert(changelog.UpdateBefore, before, b.before); err != nil {
			return err
		}
		if err := b.convert(changelog.UpdateAfter, after, b.after); err != nil {
			return err
		}
		kind := changelog.UpdateAfter
		switch {
		case b.keyChanged():
			// Whoever goes by the key skips the first half of an update, and would keep the old row.
			b.target.add(changelog.Delete, b.before)
			kind = changelog.Insert
		case !b.target.Upsert:
			b.target.add(changelog.UpdateBefore, b.before)
		}
		b.target.add(kind, b.after)
	}
	return nil
}

func (b *binding[V]) keyChanged() bool {
	for i, isKey := range b.target.isKey {
		if isKey && b.before[i] != b.after[i] {
			return true
		}
	}
	return false
}

func (b *binding[V]) convert(kind changelog.Kind, row []V, into []vec.Value) (err error) {
	keyOnly := b.target.Upsert && (kind == changelog.UpdateBefore || kind == changelog.Delete)
	for i, cell := range b.cells {
		switch {
		case keyOnly && !b.target.isKey[i]:
			into[i] = vec.Null
		case cell.Convert == nil:
			into[i] = b.metadata(i, kind)
		default:
			if into[i], err = cell.Convert(row[cell.Index]); err != nil {
				return b.inColumn(i, err)
			}
		}
	}
	return nil
}

func (b *binding[V]) metadata(i int, kind changelog.Kind) vec.Value {
	switch b.target.Read[i].Metadata {
	case keyDatabase:
		return vec.StringValue(b.name.Database)
	case keySchema:
		return vec.StringValue(b.name.Schema)
	case keyTable:
		return vec.StringValue(b.name.Table)
	case keyKind:
		return vec.StringValue(kind.String())
	}
	return b.times[i].Instant(datetime.Instant(b.target.changes.Time).Truncate(3))
}

func (b *binding[V]) inColumn(i int, err error) error {
	return fmt.Errorf("column %s of %s: %w", diag.Quote(b.target.Read[i].Name), b.name, err)
}
