package connectortest

import (
	"fmt"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
)

// filled returns the source of a table that has been given some rows.
func (t *trial) filled(rows []changelog.Row) (connectors.Source, error) {
	source, err := t.source()
	switch {
	case err != nil:
		return nil, err
	case t.Insert != nil:
		return source, during("in Store.Insert", t.Insert(rows))
	case t.Connector.NewSink == nil:
		return nil, fmt.Errorf("the connector '%s' has no sink, so the Store needs Insert", t.Connector.Name)
	}
	return source, during("filling the table", t.write(inserts(rows)))
}

// scannable is filled, for a check that reads the table.
func (t *trial) scannable(rows []changelog.Row) (connectors.Source, error) {
	source, err := t.filled(rows)
	if _, only := source.(connectors.LookupOnly); only && err == nil {
		return nil, inapplicable("the source can only be looked up")
	}
	return source, err
}

// readRows returns the rows of a table, which are expected to number n.
func (t *trial) readRows(source connectors.Source, columns []int, n int) ([]changelog.Row, error) {
	f := &feed{enough: n}
	if err := t.read(source, columns, f); err != nil {
		return nil, err
	}
	return net(f.changes, source.Mode())
}

func (t *trial) scan() error { return t.expectColumns(sample(0, manyRows), allColumns(), allColumns()) }

func (t *trial) projection() error {
	return t.expectColumns(sample(0, 30), []int{id}, []int{id, score}, []int{name}, []int{name, score}, []int{})
}

// expectColumns reads one source for each set of columns in turn.
func (t *trial) expectColumns(rows []changelog.Row, sets ...[]int) error {
	source, err := t.scannable(rows)
	if err != nil {
		return err
	}
	for _, columns := range sets {
		if source.Mode() != changelog.Append && !slices.Contains(columns, id) {
			continue // the engine always reads the key of such a source
		}
		got, err := t.readRows(source, columns, len(rows))
		if err == nil {
			err = compare(got, project(rows, columns))
		}
		if err != nil {
			return during(fmt.Sprint("reading the columns ", columns), err)
		}
	}
	return nil
}

func (t *trial) cancellation() error {
	source, err := t.scannable(sample(0, manyRows))
	if err != nil {
		return err
	}
	return t.read(source, allColumns(), &feed{enough: manyRows, interrupt: true})
}

func (t *trial) resuming() error {
	rows := sample(0, manyRows)
	source, err := t.scannable(rows)
	if err != nil {
		return err
	}
	whole := &feed{enough: len(rows)}
	if err := t.read(source, allColumns(), whole); err != nil {
		return err
	}
	if len(whole.marks) == 0 {
		return inapplicable("the source gives no positions")
	}
	for _, at := range whole.marks {
		if err := t.resume(whole.changes[:at.changes], at.position, rows); err != nil {
			return during(fmt.Sprintf("resuming after %d changes, from the position %q", at.changes, at.position), err)
		}
	}
	return nil
}

// resume reads on with a new source, as another process would.
func (t *trial) resume(before []change, position string, want []changelog.Row) error {
	source, err := t.source()
	if err != nil {
		return err
	}
	rest := &feed{position: position, enough: max(len(want)-len(before), 0)}
	if err := t.read(source, allColumns(), rest); err != nil {
		return err
	}
	// Even in an upsert stream a row must not come twice, and this table has no updates.
	var got []changelog.Row
	for _, c := range slices.Concat(before, rest.changes) {
		got = append(got, c.Row)
	}
	return compare(got, want)
}
