package connectortest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
)

func (t *trial) lookups() error {
	source, err := t.source()
	if err != nil {
		return err
	}
	keyed, ok := source.(connectors.LookupSource)
	if !ok {
		return inapplicable("the source is not a LookupSource")
	}
	rows := sample(0, manyRows)
	if _, err := t.filled(rows); err != nil {
		return err
	}
	ids := project(sample(manyRows-1000, manyRows+24), []int{id})
	for _, columns := range [][]int{allColumns(), {id, score}} {
		lookup, err := keyed.OpenLookup(t.ctx, []int{id}, slices.Clone(columns))
		if err != nil {
			return err
		}
		// Keys come again, as a cache would have them, and some have no row.
		if err := t.find(lookup, id, columns, rows, ids[:3], ids, ids[len(ids)-1:], ids[1:4]); err != nil {
			return during("looking up by id", err)
		}
	}
	lookup, err := keyed.OpenLookup(t.ctx, []int{name}, allColumns())
	if err != nil {
		return nil //nolint:nilerr // a source need not serve every key
	}
	names := []changelog.Row{{"ann"}, {"Ann"}, {"żółć 🌊"}, {`o'b"r\ien; --`}, {"nobody"}}
	return during("looking up by name", t.find(lookup, name, allColumns(), rows, names[:1], names, names[1:2]))
}

// find makes a call for each set of keys, and closes the lookup.
func (t *trial) find(lookup connectors.Lookup, key int, columns []int, rows []changelog.Row, calls ...[]changelog.Row) (err error) {
	defer func() { err = errors.Join(err, lookup.Close()) }()
	for _, keys := range calls {
		found, err := lookup.Find(t.batch([]int{key}, inserts(keys)))
		if err != nil {
			return err
		}
		got, err := t.foundRows(found, columns)
		if err != nil {
			return err
		}
		asked := map[string]bool{}
		for _, row := range keys {
			asked[spell(row)] = true
		}
		at := slices.Index(columns, key)
		hasKey := func(row changelog.Row) bool { return asked[spell(row[at:at+1])] }
		if err := compare(where(got, hasKey), where(project(rows, columns), hasKey)); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) foundRows(found connectors.Batch, columns []int) (rows []changelog.Row, err error) {
	if isZero(found) {
		return nil, nil
	}
	if err := checkFields(found, t.batch(columns, nil).Fields()); err != nil {
		return nil, err
	}
	for _, c := range changesOf(found) {
		if rows = append(rows, c.Row); c.Kind != changelog.Insert {
			return nil, fmt.Errorf("a lookup gives only inserts, and this gave a %v", c.Kind)
		}
	}
	return rows, nil
}
