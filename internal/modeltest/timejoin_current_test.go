package modeltest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
)

func TestTemporalJoinInProcessingTime(t *testing.T) {
	eachTimeJoinSeed(t, 40, func(r *timeJoinRig) {
		leftKey, kind := r.pick("", "id"), r.pick("INNER", "LEFT")
		r.open([2]string{leftKey, "k"})
		r.query(fmt.Sprintf("SELECT l.id, r.id FROM l %s JOIN r FOR SYSTEM_TIME AS OF l.pt ON l.k = r.k AND l.v <> r.v", kind))
		rights, lefts, joined := map[int64]timeJoinRow{}, map[int64]timeJoinRow{}, map[int64]string{}
		for id := range int64(80) {
			side := r.IntN(2)
			row := timeJoinRow{id: id, k: int64(side) + r.Int64N(4), v: r.Int64N(3)}
			if side == 0 && leftKey != "" {
				row.id = r.Int64N(8)
			}
			switch deletes := r.IntN(4) == 0; {
			case side == 1 && deletes:
				r.write(1, changelog.Delete, row)
				delete(rights, row.k)
			case side == 1:
				r.write(1, changelog.Insert, row)
				rights[row.k] = row
			case deletes && leftKey != "" || lefts[row.id] == row && leftKey != "":
				r.write(0, changelog.Delete, row)
				delete(lefts, row.id)
				delete(joined, row.id)
			default:
				r.write(0, changelog.Insert, row)
				lefts[row.id] = row
				if right, ok := rights[row.k]; ok && right.v != row.v {
					joined[row.id] = timeJoinText(row.id, right.id)
				} else if delete(joined, row.id); kind == "LEFT" {
					joined[row.id] = timeJoinText(row.id, nil)
				}
			}
		}
		want, size := map[string]int{}, 2*len(rights)
		for _, row := range joined {
			want[row]++
		}
		if leftKey != "" {
			size += len(lefts)
		}
		assert.EqualValues(r, size, r.status("TemporalJoin").StateRows)
		assert.Equal(r, want, r.table())
	})
}

// timeJoinChain returns rows in which each names the next as its v.
func timeJoinChain(count int64) (rows []timeJoinRow, csv string) {
	var text strings.Builder
	for k := int64(1); k <= count; k++ {
		rows = append(rows, timeJoinRow{id: k, k: k, v: k%count + 1})
		fmt.Fprintf(&text, "%d,%d\n", k, k%count+1)
	}
	return rows, text.String()
}

// A table that is joined to itself feeds both inputs, here with more rows than their queues hold.
func TestTemporalJoinLoadsItsTableFirst(t *testing.T) {
	const count = 20000
	const query = "SELECT a.v, b.k FROM %s a LEFT JOIN %[1]s FOR SYSTEM_TIME AS OF a.pt b ON a.v = b.k"
	rows, csv := timeJoinChain(count)
	run := func(r *timeJoinRig, table string) {
		r.query(fmt.Sprintf(query, table))
		seen := 0
		for change, err := range r.result.Changes() {
			require.NoError(r, err)
			require.Equal(r, change.Row[0], change.Row[1])
			if seen++; seen == count {
				break
			}
		}
		assert.Equal(r, count, seen)
	}
	t.Run("fed", func(t *testing.T) {
		eachTimeJoinSeed(t, 3, func(r *timeJoinRig) {
			r.open([2]string{"", "k"})
			r.write(1, changelog.Insert, rows...)
			run(r, "r")
		})
	})
	t.Run("bounded", func(t *testing.T) {
		eachTimeJoinSeed(t, 3, func(r *timeJoinRig) {
			r.open([2]string{})
			r.exec(fmt.Sprintf(`CREATE TABLE chain (k BIGINT PRIMARY KEY NOT ENFORCED, v BIGINT, pt AS PROCTIME())
				WITH ('connector' = 'filesystem', 'path' = '%s', 'format' = 'csv')`, r.file(csv)))
			run(r, "chain")
		})
	})
}

func TestTemporalJoinInProcessingTimePassesTheLeftWatermark(t *testing.T) {
	eachTimeJoinSeed(t, 10, func(r *timeJoinRig) {
		r.open([2]string{"", "k"})
		r.write(1, changelog.Insert, timeJoinRow{k: 1, v: 10})
		r.exec("CREATE VIEW priced AS SELECT l.ts, r.v FROM l JOIN r FOR SYSTEM_TIME AS OF l.pt ON l.k = r.k")
		r.query("SELECT SUM(v) FROM TUMBLE(TABLE priced, DESCRIPTOR(ts), INTERVAL '1' SECOND) GROUP BY window_start, window_end")
		r.write(0, changelog.Insert, timeJoinRow{k: 1, ms: 100})
		r.write(1, changelog.Insert, timeJoinRow{k: 1, v: 20})
		r.write(0, changelog.Insert, timeJoinRow{k: 1, ms: 200}, timeJoinRow{k: 1, ms: 1500})
		assert.Equal(r, map[string]int{"30": 1}, r.table())
	})
}

// timeJoinSlowTable is a bounded source that gives its one row only when it is released.
type timeJoinSlowTable struct {
	connectors.Table
	release <-chan struct{}
}

func (timeJoinSlowTable) Mode() changelog.Mode { return changelog.Append }

func (timeJoinSlowTable) Bounded() bool { return true }

func (s timeJoinSlowTable) Read(ctx context.Context, columns []int, out connectors.Feed) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-s.release:
	}
	batch := s.NewBatch(columns)
	return errors.Join(batch.Append(changelog.Insert, 1), out.Emit(batch))
}

func TestFlushAndShutdownWaitForATemporalJoinToLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		engine, err := freshet.Open(freshet.WithConnectors(connectors.Connector{
			Name: "slow", NewSource: func(table connectors.Table) (connectors.Source, error) { return timeJoinSlowTable{table, release}, nil },
		}))
		require.NoError(t, err)
		require.NoError(t, engine.Exec(t.Context(), `CREATE TABLE l (k BIGINT, pt AS PROCTIME());
			CREATE TABLE slow (k BIGINT PRIMARY KEY NOT ENFORCED) WITH ('connector' = 'slow')`))
		result, err := freshet.Query[int64](t.Context(), engine, "SELECT slow.k FROM l JOIN slow FOR SYSTEM_TIME AS OF l.pt ON l.k = slow.k")
		require.NoError(t, err)
		require.NoError(t, engine.Exec(t.Context(), "INSERT INTO l VALUES (1)"))

		ended := make(chan error, 2)
		for _, call := range []func(context.Context) error{engine.Flush, engine.Shutdown} {
			go func() { ended <- call(t.Context()) }()
			synctest.Wait()
		}
		require.Empty(t, ended)
		close(release)
		require.NoError(t, errors.Join(<-ended, <-ended))
		var joined []int64
		for change, err := range result.Changes() {
			require.NoError(t, err)
			joined = append(joined, change.Row)
		}
		assert.Equal(t, []int64{1}, joined)
	})
}
