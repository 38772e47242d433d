package jdbc

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/vec"
)

// applier turns changes into statements.
type applier struct {
	*session
	inserts, deletes *statements
	arguments        []any
}

// change is a row of a batch.
type change struct {
	batch *vec.Batch
	row   int
}

func (t *table) openApplier(ctx context.Context) (*applier, error) {
	s, err := t.connect(ctx, t.allColumns())
	if err != nil {
		return nil, err
	}
	key, err := s.keyColumns(s.PrimaryKey)
	if err == nil {
		err = s.checkUnique(key)
	}
	if err != nil {
		return nil, s.abandon(err)
	}
	return &applier{
		session: s,
		inserts: s.newStatements(len(s.columns), func(rows int) string { return s.insertText(key, rows) }),
		deletes: s.newStatements(len(key), func(rows int) string {
			return s.verb("DELETE") + "FROM " + s.quotedName() + " WHERE " + matchKeys(key, rows)
		}),
	}, nil
}

// checkUnique does for MySQL what the others do by themselves. Without an index on the key, it would add rows and replace none.
func (s *session) checkUnique(key []*column) error {
	if s.dialect != mysql || len(key) == 0 {
		return nil
	}
	schema := sql.NullString{String: s.name[0], Valid: len(s.name) > 1}
	arguments := []any{schema, s.name[len(s.name)-1], len(key)}
	for _, c := range key {
		arguments = append(arguments, c.actual)
	}
	query := `SELECT EXISTS (SELECT 1 FROM information_schema.STATISTICS
		WHERE TABLE_SCHEMA = COALESCE(?, DATABASE()) AND TABLE_NAME = ? AND NON_UNIQUE = 0 GROUP BY INDEX_NAME
		HAVING COUNT(*) = ? AND COUNT(*) = SUM(COLUMN_NAME IN (?` + strings.Repeat(", ?", len(key)-1) + `)))`
	var found bool
	if err := s.db.QueryRowContext(s.ctx, query, arguments...).Scan(&found); err != nil || found {
		return err
	}
	return invalid("%s has no PRIMARY KEY or UNIQUE constraint on just (%s), which upserts need", s.quotedName(), list(key, (*column).quotedName))
}

func (s *session) insertText(key []*column, rows int) string {
	p := &parameters{dialect: s.dialect}
	row := func(struct{}) string { return "(" + list(s.columns, func(*column) string { return p.next() }) + ")" }
	text := s.verb("INSERT") + "INTO " + s.quotedName() + " (" + list(s.columns, (*column).quotedName) + ") VALUES " + list(make([]struct{}, rows), row)
	if len(key) == 0 {
		return text
	}
	others := slices.DeleteFunc(slices.Clone(s.columns), func(c *column) bool { return slices.Contains(key, c) })
	return text + s.dialect.onConflict(pick(key, (*column).quotedName), pick(others, (*column).quotedName))
}

// apply makes the changes in one transaction. If there is a claim, that comes first, and may say that they have been made before.
func (a *applier) apply(batches []*vec.Batch, claim func(*sql.Tx) (done bool, err error)) error {
	inserts, deletes := a.net(batches)
	// Deletes go first, since the database may take a key that has gone and one that has come, such as a and A, for the same.
	steps := []step{{a.deletes, a.PrimaryKey, deletes}, {a.inserts, a.allColumns(), inserts}}
	// Preparing takes a connection, and the transaction may hold the pool's last.
	for _, s := range steps {
		for size := range s.sizes(len(s.changes)) {
			if _, err := s.form(size); err != nil {
				return err
			}
		}
	}
	tx, err := a.db.BeginTx(a.ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // of no effect after Commit
	if claim != nil {
		if done, err := claim(tx); done || err != nil {
			return err
		}
	}
	for _, s := range steps {
		if err := a.execute(tx, s); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// step is the changes for one kind of statement, which takes their values at some positions.
type step struct {
	*statements
	positions []int
	changes   []change
}

func (a *applier) execute(tx *sql.Tx, s step) error {
	rest := s.changes
	for size := range s.sizes(len(rest)) {
		a.arguments = a.arguments[:0]
		for _, c := range rest[:size] {
			for _, i := range s.positions {
				a.arguments = append(a.arguments, a.columns[i].bind(c.batch.Columns[i].Get(c.row)))
			}
		}
		if _, err := tx.StmtContext(a.ctx, s.forms[size]).ExecContext(a.ctx, a.arguments...); err != nil { //nolint:sqlclosecheck // it ends with tx
			return err
		}
		rest = rest[size:]
	}
	return nil
}

// net keeps the last change of each key, in order. PostgreSQL refuses a statement that has a key twice.
func (a *applier) net(batches []*vec.Batch) (inserts, deletes []change) {
	var rows int
	for _, batch := range batches {
		rows += batch.Len
	}
	inserts = make([]change, 0, rows)
	var seen map[string]struct{}
	if len(a.PrimaryKey) > 0 {
		seen = make(map[string]struct{}, rows)
	}
	var keys vec.Arena
	for _, batch := range slices.Backward(batches) {
		key := batch.Pick(a.PrimaryKey)
		for row := batch.Len - 1; row >= 0; row-- {
			if before := len(seen); seen != nil {
				if seen[keys.Finish(appendRow(keys.Begin(), key, row))] = struct{}{}; len(seen) == before {
					continue
				}
			}
			if kind := batch.Kind(row); kind == changelog.Delete || kind == changelog.UpdateBefore {
				deletes = append(deletes, change{batch, row})
			} else {
				inserts = append(inserts, change{batch, row})
			}
		}
	}
	slices.Reverse(inserts)
	slices.Reverse(deletes)
	return inserts, deletes
}

// appendRow packs the values of a row.
func appendRow(packed []byte, columns []*vec.Vector, row int) []byte {
	for _, column := range columns {
		packed = vec.AppendItem(packed, column.Get(row))
	}
	return packed
}

// unpackRow adds the first of some packed rows to a batch, and returns the others.
func unpackRow(into *vec.Batch, kind changelog.Kind, packed string) (rest string) {
	for _, column := range into.Columns {
		var value vec.Value
		value, packed = vec.NextItem(packed)
		column.Append(value)
	}
	into.EndRow(kind)
	return packed
}
