package modeltest

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/freshettest"
)

// rankedRow has the position of its value among those that a test sorts by.
type rankedRow struct{ id, value int }

// The values are in order, and are chosen so that some have the same abbreviation.
func TestRankEmitsEachChangeOfPlace(t *testing.T) {
	for sqlType, values := range map[string][]any{
		"BIGINT": {nil, int64(math.MinInt64), int64(-1), int64(3), int64(math.MaxInt64)},
		"STRING": {nil, "", "same start", "same start, too", "z"},
	} {
		for _, places := range [][2]int{{1, 1}, {1, 3}, {2, 3}} {
			for _, encoding := range []freshet.Encoding{freshet.AsRetract, freshet.AsUpsert} {
				for direction, sign := range map[string]int{"ASC NULLS FIRST": 1, "DESC NULLS LAST": -1} {
					t.Run(fmt.Sprint(sqlType, places, encoding, direction), func(t *testing.T) {
						h := freshettest.New(t, "CREATE TABLE t (k INT, id INT, v "+sqlType+")", freshet.Set("parallelism.default", "1"))
						q := h.Query(fmt.Sprintf(`SELECT k, place, id FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY v %s) AS place FROM t)
							WHERE place BETWEEN %d AND %d`, direction, places[0], places[1]), encoding)
						random, partitions, id := rand.New(rand.NewPCG(1, 2)), map[int][]rankedRow{}, 0
						for step := range 30 {
							var rows []freshettest.Row
							var want []string
							for range 1 + random.IntN(12) {
								id++
								k, row := step/2+random.IntN(3), rankedRow{id, random.IntN(len(values))}
								after := append(slices.Clone(partitions[k]), row)
								slices.SortStableFunc(after, func(a, b rankedRow) int { return sign * cmp.Compare(a.value, b.value) })
								want = append(want, changesOfPlace(k, partitions[k], after, places, encoding)...)
								rows, partitions[k] = append(rows, freshettest.Row{k, id, values[row.value]}), after
							}
							h.Insert("t", rows...)
							q.ExpectChanges(want...)
						}
					})
				}
			}
		}
	}
}

func changesOfPlace(k int, before, after []rankedRow, places [2]int, encoding freshet.Encoding) (changes []string) {
	for place := places[0]; place <= min(places[1], len(after)); place++ {
		add := func(kind string, rows []rankedRow) {
			changes = append(changes, fmt.Sprintf("%s(%d, %d, %d)", kind, k, place, rows[place-1].id))
		}
		if place > len(before) {
			add("+I", after)
		} else if before[place-1] != after[place-1] {
			if encoding == freshet.AsRetract {
				add("-U", before)
			}
			add("+U", after)
		}
	}
	return changes
}

// Flink 2.2 gives these changes for event time.
func TestKeepLastRepeatsAnEqualRowOnlyInEventTime(t *testing.T) {
	h := freshettest.New(t, "CREATE TABLE t (k INT, v STRING, ts TIMESTAMP(3), now AS PROCTIME(), WATERMARK FOR ts AS ts)")
	const lastBy = "SELECT k, v FROM (SELECT k, v, ROW_NUMBER() OVER (PARTITION BY k ORDER BY %s DESC) AS n FROM t) WHERE n = 1"
	retracts, upserts := h.Query(fmt.Sprintf(lastBy, "ts")), h.Query(fmt.Sprintf(lastBy, "ts"), freshet.AsUpsert)
	arrivals := h.Query(fmt.Sprintf(lastBy, "now"), freshet.AsUpsert)
	at := time.Unix(10, 0).UTC()
	h.Insert("t", freshettest.Row{1, "a", at}, freshettest.Row{1, "a", at}, freshettest.Row{1, "b", at})
	retracts.ExpectChanges("+I(1, 'a')", "-U(1, 'a')", "+U(1, 'a')", "-U(1, 'a')", "+U(1, 'b')")
	upserts.ExpectChanges("+I(1, 'a')", "+U(1, 'a')", "+U(1, 'b')")
	arrivals.ExpectChanges("+I(1, 'a')", "+U(1, 'b')")
}

func TestAnUpdateWithinAnUnnumberedTopNMovesNoOtherRow(t *testing.T) {
	h := freshettest.New(t, "CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, v INT)")
	q := h.Query("SELECT id, v FROM t ORDER BY v LIMIT 2 OFFSET 1")
	h.Insert("t", freshettest.Row{1, 10}, freshettest.Row{2, 20}, freshettest.Row{3, 30}, freshettest.Row{4, 40})
	q.ExpectChanges("+I(2, 20)", "+I(3, 30)")
	h.Insert("t", freshettest.Row{1, 11})
	q.ExpectChanges()
	h.Insert("t", freshettest.Row{2, 35})
	q.ExpectChanges("-D(2, 20)", "+I(2, 35)")
	h.Insert("t", freshettest.Row{4, 5})
	q.ExpectChanges("-D(2, 35)", "+I(1, 11)")
}
