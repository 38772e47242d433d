package postgrescdc

import (
	"fmt"
	"slices"

	"github.com/jackc/pglogrepl"

	"github.com/freshet-sql/freshet/connectors/internal/cdc"
	"github.com/freshet-sql/freshet/internal/vec"
)

// datum is a value in the log.
type datum = *pglogrepl.TupleDataColumn

// wal turns the messages of the pgoutput plugin into commits.
type wal struct {
	*reader
	// ask runs queries on the server's catalog.
	ask       func(func(session) error) error
	committed position
	spell     func() string
	// open is set within a transaction.
	open    bool
	layouts map[uint32]layout
}

// layout is the form of a relation's rows. It is zero for one that is not read.
type layout struct {
	relation
	bindings cdc.Bindings[datum]
}

func newWAL(r *reader, from position, ask func(func(session) error) error) *wal {
	w := &wal{reader: r, ask: ask, committed: from, layouts: map[uint32]layout{}}
	w.spell = func() string { return w.committed.String() }
	return w
}

// skipTo moves past log that had nothing for this reader.
func (w *wal) skipTo(lsn pglogrepl.LSN) error {
	if w.open || lsn <= w.committed.lsn {
		return nil
	}
	w.committed.lsn = lsn
	return w.changes.Commit(w.spell)
}

func (w *wal) handle(message pglogrepl.Message) (err error) {
	switch m := message.(type) {
	case *pglogrepl.BeginMessage:
		w.open, w.changes.Time = true, m.CommitTime
	case *pglogrepl.CommitMessage:
		// From the commit's own position the server would send the transaction again.
		w.open, w.committed.lsn = false, m.TransactionEndLSN
		return w.changes.Commit(w.spell)
	case *pglogrepl.RelationMessage:
		w.layouts[m.RelationID], err = w.describe(m)
	case *pglogrepl.InsertMessage:
		err = w.layouts[m.RelationID].bindings.Insert(m.Tuple.Columns)
	case *pglogrepl.UpdateMessage:
		err = w.layouts[m.RelationID].update(m)
	case *pglogrepl.DeleteMessage:
		err = w.layouts[m.RelationID].bindings.Delete(m.OldTuple.Columns)
	case *pglogrepl.TruncateMessage:
		for _, oid := range m.RelationIDs {
			if l := w.layouts[oid]; l.bindings != nil && w.mindsLoss(l.table.name) {
				return cdc.Vanished(l.name, "was emptied by TRUNCATE")
			}
		}
	}
	if err != nil {
		return err
	}
	return w.changes.CheckSize()
}

func (l layout) update(m *pglogrepl.UpdateMessage) error {
	after := m.NewTuple.Columns
	if m.OldTuple == nil { // the key is unchanged, and nothing else is logged
		return l.bindings.Update(after, after)
	}
	before := m.OldTuple.Columns
	for i, value := range after {
		// A value that is stored apart from its row is only sent again if it has changed.
		if value.DataType == pglogrepl.TupleDataTypeToast && before[i].DataType == pglogrepl.TupleDataTypeText {
			after[i] = before[i]
		}
	}
	return l.bindings.Update(before, after)
}

// describe binds a relation as it was when the changes that follow were made.
func (w *wal) describe(m *pglogrepl.RelationMessage) (layout, error) {
	name := cdc.Name{Database: w.database, Schema: m.Namespace, Table: m.RelationName}
	columns, current := w.knownColumns(m)
	if !current {
		if err := w.ask(func(s session) error { return w.lookUp(s, m, columns) }); err != nil {
			return layout{}, err
		}
	}
	rel, read := w.catalog.relations[m.RelationID]
	if !read {
		if w.mindsLoss(name) {
			return layout{}, cdc.Vanished(name, "was dropped or renamed")
		}
		return layout{}, nil
	}
	rel.full, rel.identity = m.ReplicaIdentity == 'f', nil
	for _, c := range m.Columns {
		if c.Flags&1 != 0 {
			rel.identity = append(rel.identity, c.Name)
		}
	}
	if err := w.checkIdentity(rel); err != nil {
		return layout{}, fmt.Errorf("%w; then %s", err, cdc.StartAfresh)
	}
	bindings, err := bind(w.reader, rel.table.name, columns, fromLog)
	return layout{rel, bindings}, err
}

// knownColumns returns a relation's columns, and whether the catalog already has each of them just so.
func (w *wal) knownColumns(m *pglogrepl.RelationMessage) (columns []column, current bool) {
	var known []column
	if rel, ok := w.catalog.relations[m.RelationID]; ok {
		known = slices.DeleteFunc(slices.Clone(rel.table.columns), func(c column) bool { return c.generated })
	}
	columns, current = make([]column, len(m.Columns)), len(known) == len(m.Columns)
	for i, logged := range m.Columns {
		j := slices.IndexFunc(known, func(c column) bool {
			return c.name == logged.Name && c.oid == logged.DataType && c.modifier == logged.TypeModifier
		})
		if columns[i].name = logged.Name; j >= 0 {
			columns[i] = known[j]
		}
		current = current && j >= 0
	}
	return columns, current
}

// lookUp refreshes the catalog, and fills in the types that the columns lack.
func (w *wal) lookUp(s session, m *pglogrepl.RelationMessage, columns []column) (err error) {
	if err := w.refresh(s); err != nil {
		return err
	}
	if _, read := w.catalog.relations[m.RelationID]; !read {
		return nil
	}
	for i, logged := range m.Columns {
		if columns[i].oid == 0 && err == nil {
			columns[i].dataType, err = loadType(s, logged.DataType, logged.TypeModifier)
		}
	}
	return err
}

// mindsLoss reports whether some target must fail if a table's rows vanish.
func (r *reader) mindsLoss(name cdc.Name) bool {
	return slices.ContainsFunc(r.changes.Matching(name), func(t *cdc.Target) bool { return !t.SkipTruncates })
}

func fromLog(read readText) func(datum) (vec.Value, error) {
	return func(value datum) (vec.Value, error) {
		switch value.DataType {
		case pglogrepl.TupleDataTypeNull:
			return vec.Null, nil
		case pglogrepl.TupleDataTypeToast:
			return vec.Null, fmt.Errorf("an update left a long value as it was, so the log does not hold it: "+
				"run ALTER TABLE ... REPLICA IDENTITY FULL, and %s", cdc.StartAfresh)
		}
		return read(vec.View(value.Data))
	}
}
