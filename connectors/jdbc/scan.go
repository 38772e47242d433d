package jdbc

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// A position is scanned, or afterKey and then the last key that was read, as a JSON array of [keyPart].
const (
	scanned  = "end"
	afterKey = "after "
)

type source struct {
	*table
	filter connectors.Filter
}

func (*source) Mode() changelog.Mode        { return changelog.Append }
func (*source) Bounded() bool               { return true }
func (*source) Backlog() connectors.Backlog { return connectors.Snapshot }

func (s *source) Filter(filter connectors.Filter) connectors.Source {
	return &source{table: s.table, filter: filter}
}

func (s *source) Read(ctx context.Context, columns []int, feed connectors.Feed) error {
	if feed.Position() != scanned {
		used := slices.Concat(columns, s.PrimaryKey, testedColumns(s.filter))
		if s.bounds != nil {
			used = append(used, s.bounds.column)
		}
		session, err := s.connect(ctx, used)
		if err != nil {
			return err
		}
		defer func() { _ = session.Close() }()
		if err := (&scan{session: session, feed: feed, wanted: columns}).run(s.filter); err != nil {
			return session.explain(err)
		}
	}
	feed.CaughtUp()
	return nil
}

// scan is one attempt to read a table.
type scan struct {
	*session
	feed connectors.Feed
	// selected is wanted, and then the rest of order.
	wanted, selected []int
	// order is the primary key, if reading can resume after a value of that.
	order []int
}

func (s *scan) run(filter connectors.Filter) error {
	if !slices.ContainsFunc(s.at(s.PrimaryKey), func(c *column) bool { return !c.resumable() }) {
		s.order = s.PrimaryKey
	}
	s.selected = slices.Clone(s.wanted)
	for _, position := range s.order {
		if !slices.Contains(s.selected, position) {
			s.selected = append(s.selected, position)
		}
	}
	query, arguments, err := s.query(filter)
	if err != nil {
		return err
	}
	blocks, err := s.blocksWriters()
	if err != nil {
		return err
	}
	var held []*vec.Batch
	emit := s.emit
	if blocks {
		emit = func(batch *vec.Batch) error { held = append(held, batch); return nil }
	}
	if err := s.fetch(query, arguments, emit); err != nil {
		return err
	}
	for i, batch := range held {
		if held[i] = nil; err == nil {
			err = s.emit(batch)
		}
	}
	if err != nil {
		return err
	}
	return s.feed.EmitAt(scanned)
}

// resumable reports whether a value that was read stands, when it is sent back, at the same place in the column's order.
func (c *column) resumable() bool {
	return c.plainText || c.exact && types.IsInteger(c.Type) || c.dialect == postgres && c.typeName == "UUID"
}

// blocksWriters reports whether an open scan would stall a sink or a lookup on the same database, which the scan may be waiting for.
func (s *scan) blocksWriters() (bool, error) {
	if limit := s.db.Stats().MaxOpenConnections; limit == 1 || s.dialect != sqlite {
		return limit == 1, nil
	}
	var journal string
	err := s.db.QueryRowContext(s.ctx, "PRAGMA journal_mode").Scan(&journal)
	return journal != "wal", err
}

func (s *scan) query(filter connectors.Filter) (query string, arguments []any, err error) {
	if _, err := s.keyColumns(slices.Compact(slices.Sorted(slices.Values(append(testedColumns(filter), s.order...))))); err != nil {
		return "", nil, err
	}
	resumed, err := s.afterPosition()
	if err != nil {
		return "", nil, err
	}
	conditions := []condition{s.translate(filter), resumed}
	if b := s.bounds; b != nil {
		c := s.columns[b.column]
		conditions = append(conditions, c.compare(">=", vec.IntValue(b.lower)), c.compare("<=", vec.IntValue(b.upper)))
	}
	query = s.selectFrom(s.at(s.selected))
	if where := allOf(conditions...); where != nil {
		text := &conditionText{parameters: parameters{dialect: s.dialect}}
		query, arguments = query+" WHERE "+where(text), text.arguments
	}
	if s.order != nil {
		query += " ORDER BY " + list(s.at(s.order), (*column).quotedName)
	}
	return query, arguments, nil
}

// afterPosition is the condition for the rows that are still to be read.
func (s *scan) afterPosition() (condition, error) {
	position := s.feed.Position()
	if position == "" {
		return nil, nil
	}
	misfit := diag.Errorf(diag.ErrIncompatible, "the saved position %s is not one of a scan by this primary key", diag.Quote(position))
	var last []keyPart
	if text, ok := strings.CutPrefix(position, afterKey); !ok || json.Unmarshal([]byte(text), &last) != nil || len(last) != len(s.order) || len(last) == 0 {
		return nil, misfit
	}
	var after condition
	for i, c := range slices.Backward(s.at(s.order)) {
		value, err := newCell(c).reader.Text(last[i].Value)
		switch {
		case err != nil || last[i].Column != c.Name:
			return nil, misfit
		case after == nil:
			after = c.compare(">", value)
		default:
			after = allOf(c.compare(">=", value), anyOf(c.compare(">", value), after))
		}
	}
	return after, nil
}

type keyPart struct {
	Column string `json:"column"`
	Value  string `json:"value"`
}

func (s *scan) fetch(query string, arguments []any, emit func(*vec.Batch) error) error {
	// MySQL rounds a FLOAT unless the statement is prepared.
	statement, err := s.prepare(query) //nolint:sqlclosecheck // the session does
	if err != nil {
		return err
	}
	rows, err := statement.QueryContext(s.ctx, arguments...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for reader := newRowReader(s.at(s.selected)); ; {
		batch, err := reader.read(rows, vec.BatchSize, vec.BatchSize)
		if err != nil || batch.Len == 0 {
			return err
		}
		if err := emit(batch); err != nil {
			return err
		}
	}
}

func (s *scan) emit(batch *vec.Batch) error {
	var last []keyPart
	for _, i := range s.order {
		c, values := s.columns[i], batch.Columns[slices.Index(s.selected, i)]
		if slices.Contains(values.Nulls, true) {
			return diag.Errorf(diag.ErrBadValue, "the column %s is in the primary key, but the database has NULL in it", diag.Quote(c.Name))
		}
		if value := values.Get(batch.Len - 1); types.IsText(c.Type) {
			last = append(last, keyPart{c.Name, value.Text()})
		} else {
			last = append(last, keyPart{c.Name, strconv.FormatInt(value.Int(), 10)})
		}
	}
	batch.Columns = batch.Columns[:len(s.wanted)]
	rows := connectors.Batch(vec.NewHandle(batch, s.fields(s.wanted)))
	if last == nil {
		return s.feed.Emit(rows)
	}
	key, err := json.Marshal(last)
	if err != nil {
		return err
	}
	return s.feed.EmitAt(afterKey+string(key), rows)
}
