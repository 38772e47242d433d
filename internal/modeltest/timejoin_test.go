package modeltest

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
)

// timeJoinInterval is an interval join, and the rows that it has been given.
type timeJoinInterval struct {
	kind            string
	lower, upper    int64
	keyed, filtered bool
	// grace is how long after the end of its interval a row is kept.
	grace    int64
	arrivals [2][]timeJoinArrival
}

type timeJoinArrival struct {
	timeJoinRow
	watermark int64
}

func (r *timeJoinRig) interval(kinds ...string) *timeJoinInterval {
	lower := r.Int64N(16) - 10
	return &timeJoinInterval{kind: r.pick(kinds...), lower: lower, upper: lower + r.Int64N(12) - 1, keyed: r.IntN(4) > 0, filtered: r.IntN(2) > 0, grace: 1}
}

func (j *timeJoinInterval) from(time string) string {
	from := fmt.Sprintf("FROM l %s JOIN r ON r.%s >= %s AND r.%[2]s < %[4]s", j.kind, time, timeJoinShifted("l."+time, j.lower), timeJoinShifted("l."+time, j.upper+1))
	if j.keyed {
		from += " AND l.k = r.k"
	}
	if j.filtered {
		from += " AND l.v <> r.v"
	}
	return from
}

// pairs tries every pair of rows. One is lost if the watermark had passed the first row's interval when the second came.
func (j *timeJoinInterval) pairs() (pairs [][2]timeJoinRow) {
	for _, l := range j.arrivals[0] {
		for _, r := range j.arrivals[1] {
			kept := l.id < r.id && l.ms+j.upper+j.grace > r.watermark || r.id < l.id && r.ms-j.lower+j.grace > l.watermark
			if kept && r.ms-l.ms >= j.lower && r.ms-l.ms <= j.upper && (!j.keyed || l.k == r.k && l.k != 0) && (!j.filtered || l.v != r.v) {
				pairs = append(pairs, [2]timeJoinRow{l.timeJoinRow, r.timeJoinRow})
			}
		}
	}
	return pairs
}

func (j *timeJoinInterval) check(r *timeJoinRig) {
	want, matched, late := map[string]int{}, map[int64]bool{}, int64(0)
	for _, pair := range j.pairs() {
		want[timeJoinText(pair[0].id, pair[1].id)]++
		matched[pair[0].id], matched[pair[1].id] = true, true
	}
	for side, outer := range []string{"LEFT", "RIGHT"} {
		for _, row := range j.arrivals[side] {
			switch padded := make([]any, 2); {
			case matched[row.id]:
			case j.kind == outer || j.kind == "FULL":
				padded[side] = row.id
				want[timeJoinText(padded...)]++
			case row.ms < row.watermark:
				late++
			}
		}
	}
	r.passEverything()
	assert.Zero(r, r.status("IntervalJoin").StateRows)
	assert.Equal(r, late, r.status("IntervalJoin").Dropped[freshet.DropLate])
	assert.Equal(r, want, r.table())
}

// feed writes rows that are out of order by less than disorder.
func (j *timeJoinInterval) feed(r *timeJoinRig, disorder int64) {
	for id := int64(1); id < 120; {
		side, rows := r.IntN(2), make([]timeJoinRow, 1+r.IntN(6))
		for i := range rows {
			rows[i] = timeJoinRow{id, r.Int64N(4), r.Int64N(3), 100 + id/2 - r.Int64N(disorder)}
			j.arrivals[side] = append(j.arrivals[side], timeJoinArrival{rows[i], r.watermark()})
			r.see(side, rows[i])
			id++
		}
		r.write(side, changelog.Insert, rows...)
	}
}

func TestIntervalJoinInEventTime(t *testing.T) {
	eachTimeJoinSeed(t, 80, func(r *timeJoinRig) {
		r.open([2]string{})
		j := r.interval("INNER", "LEFT", "RIGHT", "FULL")
		r.query("SELECT l.id, r.id "+j.from("ts"), freshet.AsAppend)
		j.feed(r, 1+r.Int64N(5*timeJoinDelay))
		j.check(r)
	})
}

func TestIntervalJoinInProcessingTime(t *testing.T) {
	eachTimeJoinSeed(t, 30, func(r *timeJoinRig) {
		r.open([2]string{})
		j := r.interval("INNER", "LEFT", "RIGHT", "FULL")
		r.query("SELECT l.id, r.id "+j.from("pt"), freshet.AsAppend)
		for id := range int64(60) {
			r.clock.Advance(time.Duration(r.IntN(3)) * time.Millisecond)
			side, row := r.IntN(2), timeJoinRow{id, r.Int64N(4), r.Int64N(3), r.clock.Now().UnixMilli()}
			j.arrivals[side] = append(j.arrivals[side], timeJoinArrival{row, math.MinInt32})
			r.write(side, changelog.Insert, row)
		}
		j.check(r)
	})
}

func TestWindowsAboveAnIntervalJoinLoseNoRow(t *testing.T) {
	eachTimeJoinSeed(t, 40, func(r *timeJoinRig) {
		r.open([2]string{})
		j, side := r.interval("INNER"), r.IntN(2)
		r.exec(fmt.Sprintf("CREATE VIEW pairs AS SELECT %s.ts %s", []string{"l", "r"}[side], j.from("ts")))
		r.query("SELECT window_start, COUNT(*) FROM TUMBLE(TABLE pairs, DESCRIPTOR(ts), INTERVAL '0.001' SECOND) GROUP BY window_start, window_end")
		j.feed(r, timeJoinDelay)
		r.passEverything()
		counts, want := map[int64]int{}, map[string]int{}
		for _, pair := range j.pairs() {
			counts[pair[side].ms]++
		}
		for ms, count := range counts {
			want[timeJoinText(time.UnixMilli(ms).UTC(), count)] = 1
		}
		assert.Equal(r, want, r.table())
	})
}

// timeJoinVersions is a temporal join in event time, in plain slices. A version with no id is a delete.
type timeJoinVersions struct {
	outer, filtered bool
	watermark       int64
	versions        map[int64][]timeJoinRow // by key, in order of time
	waiting         []timeJoinRow
	joined          map[int64]string // by left id
	late            int64
}

// valid returns the position of a key's last version up to a time, or -1.
func (j *timeJoinVersions) valid(key, ms int64) int {
	at := len(j.versions[key]) - 1
	for at >= 0 && j.versions[key][at].ms > ms {
		at--
	}
	return at
}

func (j *timeJoinVersions) addVersion(row timeJoinRow) {
	if at := j.valid(row.k, row.ms); at < j.valid(row.k, j.watermark) {
		j.late++
	} else {
		j.versions[row.k] = slices.Insert(j.versions[row.k], at+1, row)
	}
}

func (j *timeJoinVersions) advance(watermark int64) {
	if watermark <= j.watermark {
		return
	}
	j.waiting = slices.DeleteFunc(j.waiting, func(row timeJoinRow) bool {
		if row.ms <= watermark {
			j.join(row)
		}
		return row.ms <= watermark
	})
	j.watermark = watermark
	for key, versions := range j.versions {
		at := j.valid(key, watermark)
		if at >= 0 && versions[at].id == 0 {
			at++
		}
		if j.versions[key] = versions[max(at, 0):]; len(j.versions[key]) == 0 {
			delete(j.versions, key)
		}
	}
}

func (j *timeJoinVersions) join(row timeJoinRow) {
	switch at := j.valid(row.k, row.ms); {
	case at >= 0 && j.versions[row.k][at].id != 0 && (!j.filtered || j.versions[row.k][at].v != row.v):
		j.joined[row.id] = timeJoinText(row.id, j.versions[row.k][at].id)
	case j.outer:
		j.joined[row.id] = timeJoinText(row.id, nil)
	case at < 0 && row.ms < j.watermark:
		j.late++
	}
}

// change passes the model one change of an input.
func (j *timeJoinVersions) change(side int, kind changelog.Kind, row timeJoinRow) {
	switch {
	case side == 1 && kind == changelog.Delete:
		j.addVersion(timeJoinRow{k: row.k, ms: row.ms})
	case side == 1:
		j.addVersion(row)
	default:
		j.waiting = slices.DeleteFunc(j.waiting, func(old timeJoinRow) bool { return old.id == row.id })
		if delete(j.joined, row.id); kind == changelog.Insert {
			j.waiting = append(j.waiting, row)
		}
	}
}

func TestTemporalJoinInEventTime(t *testing.T) {
	eachTimeJoinSeed(t, 80, func(r *timeJoinRig) {
		leftKey, kind, filter := r.pick("", "id"), r.pick("INNER", "LEFT"), r.pick("", "AND l.v <> r.v")
		r.open([2]string{leftKey, "k"})
		r.query(fmt.Sprintf("SELECT l.id, r.id FROM l %s JOIN r FOR SYSTEM_TIME AS OF l.ts ON l.k = r.k %s", kind, filter))
		j := &timeJoinVersions{outer: kind == "LEFT", filtered: filter != "", watermark: r.watermark(), versions: map[int64][]timeJoinRow{}, joined: map[int64]string{}}
		live, disorder := [2]map[int64]timeJoinRow{{}, {}}, 1+r.Int64N(4*timeJoinDelay)
		for id := int64(1); id < 100; id++ {
			side, kind := r.IntN(2), changelog.Insert
			row := timeJoinRow{id, int64(side) + r.Int64N(4), r.Int64N(3), 100 + id/2 - r.Int64N(disorder)}
			if side == 0 && leftKey != "" {
				row.id = r.Int64N(8)
			}
			key := [2]int64{row.id, row.k}[side]
			if old, ok := live[side][key]; ok && (old == row || r.IntN(4) == 0) {
				kind, row = changelog.Delete, old
				delete(live[side], key)
			} else {
				live[side][key] = row
			}
			r.write(side, kind, row)
			j.change(side, kind, row)
			r.see(side, row)
			j.advance(r.watermark())
		}
		r.passEverything()
		j.advance(math.MaxInt32)
		want, status := map[string]int{}, r.status("TemporalJoin")
		for _, row := range j.joined {
			want[row]++
		}
		size := 2 * len(j.versions) // a key and a version
		if leftKey != "" {
			size += len(live[0])
		}
		assert.EqualValues(r, size, status.StateRows)
		assert.Equal(r, j.late, status.Dropped[freshet.DropLate])
		assert.Equal(r, want, r.table())
	})
}

func TestTemporalJoinTakesBackARowWhoseRetractionIsLater(t *testing.T) {
	eachTimeJoinSeed(t, 4, func(r *timeJoinRig) {
		// As in a database's log, the time of a retraction is that of the change.
		change := func(op string, id, ms int) string {
			return fmt.Sprintf(`{"%s":{"id":%d,"k":1,"ms":%d},"op":%q}`+"\n", map[string]string{"c": "after", "d": "before"}[op], id, ms, op)
		}
		r.open([2]string{"", "k"})
		r.write(1, changelog.Insert, timeJoinRow{id: 7, k: 1, ms: 10})
		r.exec(fmt.Sprintf(`CREATE TABLE log (id BIGINT, k BIGINT, ms BIGINT, ts AS CAST(TO_TIMESTAMP_LTZ(ms, 3) AS TIMESTAMP(3)), WATERMARK FOR ts AS ts)
			WITH ('connector' = 'filesystem', 'path' = '%s', 'format' = 'debezium-json')`, r.file(change("c", 1, 20)+change("c", 2, 30)+change("d", 1, 40))))
		r.query("SELECT log.id, r.id FROM log JOIN r FOR SYSTEM_TIME AS OF log.ts ON log.k = r.k")
		r.end()
		assert.Equal(r, map[string]int{"2 7": 1}, r.finalTable())
	})
}

// A join that is not recognised gives the same rows, so only its plan shows it.
func TestWhichJoinsGoByAnInterval(t *testing.T) {
	eachTimeJoinSeed(t, 1, func(r *timeJoinRig) {
		r.open([2]string{})
		for condition, bounds := range map[string]string{
			"r.ts = l.ts": `bounds=\[0s <= .* <= 0s\]`,
			"r.ts > l.ts AND r.ts < INTERVAL '1' SECOND + l.ts":                      `bounds=\[1ms <= .* <= 999ms\]`,
			"NOT (r.ts < l.ts OR r.ts >= l.ts + INTERVAL '2' SECOND)":                `bounds=\[0s <= .* <= 1.999s\]`,
			"l.ts BETWEEN r.ts - 2 * INTERVAL '1' HOUR AND r.ts - INTERVAL '1' HOUR": `bounds=\[1h0m0s <= .* <= 2h0m0s\]`,
			"r.ts = l.ts - INTERVAL '1' MONTH":                                       `bounds=\[-744h0m0s <= .* <= -672h0m0s\]`,
			"r.ts > l.ts":                                                            "",
			"NOT (r.ts = l.ts)":                                                      "",
			"r.ts > l.ts OR r.ts < l.ts + INTERVAL '1' SECOND":                       "",
			"r.ts >= l.ts AND r.pt <= l.pt":                                          "",
		} {
			r.query("EXPLAIN SELECT l.id FROM l LEFT JOIN r ON l.k = r.k AND (" + condition + ")")
			plan := fmt.Sprint(r.finalTable())
			if bounds == "" {
				assert.NotContains(r, plan, "IntervalJoin")
			} else {
				assert.Regexp(r, bounds, plan)
			}
		}
	})
}
