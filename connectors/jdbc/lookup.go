package jdbc

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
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
	var unknown []int
	var packed []byte
	for row := range keys.Len {
		packed = appendRow(packed[:0], keys.Columns, row)
		rows, cached := l.cache.get(vec.View(packed), now)
		for rows != "" {
			rows = unpackRow(found, changelog.Insert, rows)
		}
		if !cached && l.canMatch(keys, row) {
			unknown = append(unknown, row)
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
func (l *lookup) query(keys *vec.Batch, some []int) (*vec.Batch, error) {
	size := floorPower(2*len(some) - 1)
	statement, err := l.queries.form(size) //nolint:sqlclosecheck // the session does
	if err != nil {
		return nil, err
	}
	arguments := make([]any, 0, size*len(l.key))
	for n := range size {
		for i, c := range l.key {
			arguments = append(arguments, c.bind(keys.Columns[i].Get(some[min(n, len(some)-1)])))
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
func (l *lookup) keep(keys *vec.Batch, some []int, rows *vec.Batch, now time.Time) *vec.Batch {
	var arena vec.Arena
	answers, index := make([]answer, len(some)), make(map[string]int, len(some))
	for i, row := range some {
		answers[i].key = arena.Finish(appendRow(arena.Begin(), keys.Columns, row))
		index[answers[i].key] = i
	}
	matching, key := make([]int32, 0, rows.Len), rows.Pick(l.keyAt)
	var packed []byte
	for row := range rows.Len {
		packed = appendRow(packed[:0], key, row)
		i, asked := index[string(packed)]
		if !asked {
			continue
		}
		if matching = append(matching, int32(row)); l.cache != nil {
			answers[i].rows, answers[i].count = appendRow(answers[i].rows, rows.Columns, row), answers[i].count+1
		}
	}
	for _, a := range answers {
		l.cache.put(a, now)
	}
	if len(matching) == rows.Len {
		return rows
	}
	return rows.Take(matching)
}
