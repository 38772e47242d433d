package jdbc

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/connectors/internal/cdc"
	"github.com/freshet-sql/freshet/connectors/internal/sqldb"
	"github.com/freshet-sql/freshet/internal/diag"
)

// session is a table whose database is open, for one scan, lookup or sink. It holds a
// connection only during a call, so a lost one is replaced and a small pool is enough.
type session struct {
	*table
	ctx     context.Context
	db      *sql.DB
	release func() error
	// columns has an entry for each declared column, which is nil unless that is used.
	columns  []*column
	prepared []*sql.Stmt
}

// connect opens the database, and fits the columns at the given positions to its own.
func (t *table) connect(ctx context.Context, used []int) (*session, error) {
	db, release, err := t.database.open(t.login)
	if err != nil {
		return nil, err
	}
	s := &session{table: t, ctx: ctx, db: db, release: release, columns: make([]*column, len(t.Columns))}
	if err := s.describe(used); err != nil {
		return nil, s.abandon(err)
	}
	return s, nil
}

// abandon closes a session that has failed to start.
func (s *session) abandon(err error) error {
	_ = s.Close() // err says more
	return s.explain(err)
}

func (s *session) describe(used []int) error {
	actual, err := s.columnTypes()
	if err != nil {
		return err
	}
	names := pick(actual, (*sql.ColumnType).Name)
	for _, position := range used {
		field := s.Columns[position].Field
		i := slices.Index(names, field.Name)
		if i < 0 {
			i = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, field.Name) })
		}
		if i < 0 {
			err = cdc.NoColumn(field.Name, names)
		} else {
			s.columns[position], err = newColumn(s.dialect, field, actual[i], s.Zone)
		}
		if err != nil {
			return invalid("the column %s: %w", diag.Quote(field.Name), err)
		}
	}
	return nil
}

func (s *session) columnTypes() ([]*sql.ColumnType, error) {
	rows, err := s.db.QueryContext(s.ctx, "SELECT * FROM "+s.quotedName()+" WHERE 1 = 0")
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	actual, err := rows.ColumnTypes()
	return actual, errors.Join(err, rows.Err())
}

// learnCollation readies a column for comparisons. MySQL fails one in which a value has a
// character that the column's character set lacks, unless the value is converted outright.
func (s *session) learnCollation(c *column) error {
	if s.dialect != mysql || !c.plainText {
		return nil
	}
	var charset, collation string
	query := fmt.Sprintf("SELECT CHARSET(MIN(%s)), COLLATION(MIN(%[1]s)) FROM %s WHERE 1 = 0", c.quoted, s.quotedName())
	if err := s.db.QueryRowContext(s.ctx, query).Scan(&charset, &collation); err != nil {
		return err
	}
	if charset != "utf8mb4" {
		c.before, c.after = "CONVERT(CONVERT(", " USING utf8mb4) USING "+sqldb.QuoteMySQL(charset)+") COLLATE "+sqldb.QuoteMySQL(collation)
	}
	return nil
}

// keyColumns returns the columns at some positions, ready for comparisons.
func (s *session) keyColumns(positions []int) ([]*column, error) {
	key := s.at(positions)
	for _, c := range key {
		if err := s.learnCollation(c); err != nil {
			return nil, err
		}
	}
	return key, nil
}

func (s *session) at(positions []int) []*column {
	return pick(positions, func(i int) *column { return s.columns[i] })
}

func (s *session) quotedName() string { return s.dialect.quote(s.name...) }

// verb starts a statement. MySQL spells a TIMESTAMP in the session's zone, which the hint sets for just that statement.
func (s *session) verb(verb string) string {
	if s.dialect == mysql && slices.ContainsFunc(s.columns, func(c *column) bool { return c != nil && c.class == sqldb.Instant }) {
		return verb + " /*+ SET_VAR(time_zone = '+00:00') */ "
	}
	return verb + " "
}

func (s *session) selectFrom(columns []*column) string {
	selected := "1"
	if len(columns) > 0 {
		selected = list(columns, (*column).quotedName)
	}
	return s.verb("SELECT") + selected + " FROM " + s.quotedName()
}

// prepare returns a statement that lasts as long as the session.
func (s *session) prepare(text string) (*sql.Stmt, error) {
	statement, err := s.db.PrepareContext(s.ctx, text) //nolint:sqlclosecheck // Close does
	if err == nil {
		s.prepared = append(s.prepared, statement)
	}
	return statement, err
}

func (s *session) Close() error {
	for _, statement := range s.prepared {
		_ = statement.Close() // it fails only with its connection, which frees it too
	}
	return s.release()
}
