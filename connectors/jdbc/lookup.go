package jdbc

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

type lookup struct {
	*session
	key     []*column
	wanted  []int
	keyAt   []int // in wanted
	queries *statements
	reader  *rowReader
	cache   *cache
}

func (s *source) OpenLookup(ctx context.Context, key, columns []int) (connectors.Lookup, error) {
	session, err := s.connect(ctx, columns)
	if err != nil {
		return nil, err
	}
	l := &lookup{
		session: session, wanted: columns, keyAt: pick(key, func(position int) int { return slices.Index(columns, position) }),
		reader: newRowReader(session.at(columns)), cache: newCache(s.cache),
	}
	if l.key, err = session.keyColumns(key); err != nil {
		return nil, session.abandon(err)
	}
	l.queries = session.newStatements(len(key), func(rows int) string {
		return session.selectFrom(session.at(columns)) + " WHERE " + matchKeys(l.key, rows)
	})
	return l, nil
}

func (l *lookup) Find(asked connectors.Batch) (connectors.Batch, error) {
	result, now := l.NewBatch(l.wanted), time.Now()
	keys, found := vec.Handle(asked).Batch(), vec.Handle(result).Batch()
	unknown := make([]int32, 0, keys.Len)
	var packed []byte
	for row := range keys.Len {
		packed = appendRow(packed[:0], keys.Columns, row)
		rows, cached := l.cache.get(vec.View(packed), now)
		for rows != "" {
			rows = unpackRow(found, changelog.Insert, rows)
		}
		if !cached && l.canMatch(keys, row) {
			unknown = append(unknown, int32(row))
		}
	}
	for some := range slices.Chunk(unknown, l.queries.most()) {
		rows, err := l.query(keys, some)
		if err != nil {
			return result, l.explain(err)
		}
		found.AppendBatch(l.keep(keys, some, rows, now))
	}
	return result, nil
}

func (l *lookup) canMatch(keys *vec.Batch, row int) bool {
	for i, c := range l.key {
		if !c.canHold(keys.Columns[i].Get(row)) {
			return false
		}
	}
	return true
}

// query asks for some rows of keys at once. It repeats the last to fill a form of the statement.
func (l *lookup) query(keys *vec.Batch, some []int32) (*vec.Batch, error) {
	size := floorPower(2*len(some) - 1)
	statement, err := l.queries.form(size) //nolint:sqlclosecheck // the session does
	if err != nil {
		return nil, err
	}
	arguments := make([]any, 0, size*len(l.key))
	for n := range size {
		for i, c := range l.key {
			arguments = append(arguments, c.bind(keys.Columns[i].Get(int(some[min(n, len(some)-1)]))))
		}
	}
	rows, err := statement.QueryContext(l.ctx, arguments...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	return l.reader.read(rows, len(some), math.MaxInt)
}

// keep caches and returns the rows that have just the keys that were asked for.
// The database may also give A for a, which another query could give a second time.
func (l *lookup) keep(keys *vec.Batch, some []int32, rows *vec.Batch, now time.Time) *vec.Batch {
	// Every database compares integers as the engine does.
	if l.cache == nil && !slices.ContainsFunc(l.key, func(c *column) bool { return !c.exact || !types.IsInteger(c.Type) }) {
		return rows
	}
	asked := keys.Take(some)
	index := state.NewKeys(vec.Layouts(pick(l.key, func(c *column) changelog.Type { return c.Type })))
	index.Add(asked.Columns, asked.Len) // they are distinct, so each is numbered by its row
	owners := index.Find(rows.Pick(l.keyAt), rows.Len)
	if l.cache != nil {
		l.remember(asked, rows, owners, now)
	}
	if !slices.Contains(owners, state.None) {
		return rows
	}
	var matching []int32
	for row, owner := range owners {
		if owner != state.None {
			matching = append(matching, int32(row))
		}
	}
	return rows.Take(matching)
}

// remember caches the answer to each key that was asked for. owners holds the key of each row found.
func (l *lookup) remember(asked, rows *vec.Batch, owners []int32, now time.Time) {
	answers := make([]answer, asked.Len)
	for row, owner := range owners {
		if owner != state.None {
			answers[owner].rows, answers[owner].count = appendRow(answers[owner].rows, rows.Columns, row), answers[owner].count+1
		}
	}
	var arena vec.Arena
	for row, a := range answers {
		a.key = arena.Finish(appendRow(arena.Begin(), asked.Columns, row))
		l.cache.put(a, now)
	}
}
