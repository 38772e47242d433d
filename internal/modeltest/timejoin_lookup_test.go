package modeltest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
)

// timeJoinService is a table of (id, k, v) behind a connector that can only look rows up.
type timeJoinService struct {
	rows []timeJoinRow
	// answer, if not nil, replaces each answer.
	answer func(connectors.Table) (connectors.Batch, error)

	table        connectors.Table
	key, columns []int
	asked        []string
	open         atomic.Int64
}

func (s *timeJoinService) OpenLookup(_ context.Context, key, columns []int) (connectors.Lookup, error) {
	if slices.Equal(key, []int{2}) {
		return nil, errors.New("v has no index")
	}
	s.key, s.columns = key, columns
	s.open.Add(1)
	return s, nil
}

func (s *timeJoinService) Find(keys connectors.Batch) (connectors.Batch, error) {
	if s.answer != nil {
		return s.answer(s.table)
	}
	pick := func(row timeJoinRow, positions []int) (values []any) {
		for _, position := range positions {
			values = append(values, row.boxed()[position])
		}
		return values
	}
	found := s.table.NewBatch(s.columns)
	for i := range keys.Len() {
		key := timeJoinText(keys.Row(i)...)
		s.asked = append(s.asked, key)
		for _, row := range s.rows {
			if timeJoinText(pick(row, s.key)...) != key {
				continue
			}
			if err := found.Append(changelog.Insert, pick(row, s.columns)...); err != nil {
				return found, err
			}
		}
	}
	return found, nil
}

func (s *timeJoinService) Close() error {
	s.open.Add(-1)
	return nil
}

func (r *timeJoinRig) openService(leftKey string, s *timeJoinService) {
	r.open([2]string{leftKey}, freshet.WithConnectors(connectors.Connector{Name: "service", NewSource: func(table connectors.Table) (connectors.Source, error) {
		s.table = table
		return connectors.LookupOnly{LookupSource: s}, nil
	}}))
	r.exec("CREATE TABLE s (id BIGINT PRIMARY KEY NOT ENFORCED, k INT, v BIGINT, label AS COALESCE(v, 0) + 100) WITH ('connector' = 'service')")
}

func TestLookupJoin(t *testing.T) {
	eachTimeJoinSeed(t, 40, func(r *timeJoinRig) {
		s, leftKey, kind := &timeJoinService{}, r.pick("", "id"), r.pick("INNER", "LEFT")
		r.openService(leftKey, s)
		r.query(fmt.Sprintf("SELECT l.id, s.id, s.label FROM l %s JOIN s FOR SYSTEM_TIME AS OF l.pt ON l.k = s.k AND l.v <> s.v", kind))
		lefts, joined := map[int64]timeJoinRow{}, map[int64][]string{}
		for id := range int64(40) {
			s.rows = append(s.rows[max(len(s.rows)-6, 0):], timeJoinRow{id: id, k: r.Int64N(4), v: r.Int64N(3)})
			row := timeJoinRow{id: id, k: r.Int64N(4), v: r.Int64N(3)}
			if leftKey != "" {
				row.id = r.Int64N(8)
			}
			if delete(joined, row.id); leftKey != "" && (lefts[row.id] == row || r.IntN(4) == 0) {
				r.write(0, changelog.Delete, row)
				delete(lefts, row.id)
				continue
			}
			r.write(0, changelog.Insert, row)
			lefts[row.id] = row
			for _, right := range s.rows {
				if right.k == row.k && row.k != 0 && right.v != row.v {
					joined[row.id] = append(joined[row.id], timeJoinText(row.id, right.id, right.v+100))
				}
			}
			if joined[row.id] == nil && kind == "LEFT" {
				joined[row.id] = []string{timeJoinText(row.id, nil, nil)}
			}
		}
		want := map[string]int{}
		for _, rows := range joined {
			for _, row := range rows {
				want[row]++
			}
		}
		if leftKey == "" {
			clear(lefts)
		}
		assert.EqualValues(r, len(lefts), r.status("LookupJoin").StateRows)
		assert.Equal(r, want, r.table())
		assert.Zero(r, s.open.Load())
	})
}

func TestLookupAsksForNoMoreThanItNeeds(t *testing.T) {
	eachTimeJoinSeed(t, 1, func(r *timeJoinRig) {
		s := &timeJoinService{rows: []timeJoinRow{{id: 1, k: 5, v: 7}, {id: 2, k: 5, v: 8}, {id: 3, k: 6, v: 7}}}
		r.openService("", s)
		r.exec("CREATE VIEW sevens AS SELECT k AS code, label FROM s WHERE v = 7")
		r.query("SELECT l.id, label FROM l LEFT JOIN sevens FOR SYSTEM_TIME AS OF l.pt ON code = l.k", freshet.Set("freshet.batch-size", "1024"))
		// The last key does not fit the INT column, and must not be taken for the one that it wraps to.
		r.write(0, changelog.Insert, timeJoinRow{id: 1, k: 5}, timeJoinRow{id: 2}, timeJoinRow{id: 3, k: 5}, timeJoinRow{id: 4, k: 1<<32 + 6})
		assert.Equal(r, map[string]int{"1 107": 1, "2 <nil>": 1, "3 107": 1, "4 <nil>": 1}, r.table())
		assert.Equal(r, []int{1, 2}, s.key)
		assert.Equal(r, []int{1, 2}, s.columns)
		assert.ElementsMatch(r, []string{"5 7", "6 7"}, s.asked)
	})
}

func TestLookupRefusals(t *testing.T) {
	const only = `the table "s" can only be looked up`
	eachTimeJoinSeed(t, 1, func(r *timeJoinRig) {
		r.openService("", &timeJoinService{})
		for sql, want := range map[string]string{
			"SELECT * FROM s":                        only,
			"SELECT l.id FROM l JOIN s ON l.k = s.k": only,
			"SELECT l.id FROM l JOIN s FOR SYSTEM_TIME AS OF l.ts ON l.k = s.k":                    only,
			"SELECT l.id FROM l JOIN s FOR SYSTEM_TIME AS OF l.pt ON l.k < s.k":                    only,
			"SELECT l.id FROM l JOIN s FOR SYSTEM_TIME AS OF l.pt ON l.k IS NOT DISTINCT FROM s.k": only,
		} {
			_, err := freshet.Query[changelog.Row](r.Context(), r.engine, sql)
			require.ErrorContains(r, err, want, sql)
		}
		// Only the connector knows which keys it can serve, and it is asked once the query runs.
		result, err := freshet.Query[changelog.Row](r.Context(), r.engine, "SELECT l.id FROM l JOIN s FOR SYSTEM_TIME AS OF l.pt ON l.v = s.v")
		require.NoError(r, err)
		for _, err = range result.Changes() {
			require.Error(r, err)
		}
		require.ErrorContains(r, err, `looking up the table "s": v has no index`)
	})
}

func TestLookupHoldsAConnectorToItsContract(t *testing.T) {
	type answer = func(connectors.Table) (connectors.Batch, error)
	for want, answer := range map[string]answer{
		"the service is down": func(connectors.Table) (connectors.Batch, error) {
			return connectors.Batch{}, errors.New("the service is down")
		},
		"2 columns where 1 were asked for": func(t connectors.Table) (connectors.Batch, error) { return t.NewBatch([]int{0, 1}), nil },
		`a BIGINT for the INT column "k"`:  func(t connectors.Table) (connectors.Batch, error) { return t.NewBatch([]int{0}), nil },
		"a -D, but a lookup gives only inserts": func(t connectors.Table) (connectors.Batch, error) {
			b := t.NewBatch([]int{1})
			return b, b.Append(changelog.Delete, 1)
		},
	} {
		eachTimeJoinSeed(t, 1, func(r *timeJoinRig) {
			s := &timeJoinService{answer: answer}
			r.openService("", s)
			r.query("SELECT l.id FROM l JOIN s FOR SYSTEM_TIME AS OF l.pt ON l.k = s.k")
			require.NoError(r, r.writers[0].Insert(r.Context(), timeJoinRow{k: 1}.boxed()))
			r.end()
			var last error
			for _, last = range r.result.Changes() {
				require.ErrorContains(r, last, `looking up the table "s"`)
			}
			require.ErrorContains(r, last, want)
			assert.Zero(r, s.open.Load())
		})
	}
}

// timeJoinReadableService can also be read.
type timeJoinReadableService struct {
	timeJoinSlowTable
	*timeJoinService
}

func TestLookupIsPreferredToReadingAlsoInBatchMode(t *testing.T) {
	eachTimeJoinSeed(t, 1, func(r *timeJoinRig) {
		s := &timeJoinService{rows: []timeJoinRow{{id: 1, k: 5, v: 7}}}
		r.open([2]string{}, freshet.WithConnectors(connectors.Connector{Name: "service", NewSource: func(table connectors.Table) (connectors.Source, error) {
			s.table = table
			return timeJoinReadableService{timeJoinService: s}, nil
		}}))
		r.exec("CREATE TABLE s (id BIGINT, k INT, v BIGINT) WITH ('connector' = 'service')")
		for _, mode := range []string{"streaming", "batch"} {
			r.query("SELECT n, v FROM (VALUES (1), (2)) AS t (n) LEFT JOIN s FOR SYSTEM_TIME AS OF PROCTIME() ON n = id", freshet.Set("execution.runtime-mode", mode))
			assert.Equal(r, map[string]int{"1 7": 1, "2 <nil>": 1}, r.finalTable())
		}
	})
}
