package modeltest

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
)

// windowEvent is an input row, with the watermark that stood when it came. Times are in milliseconds.
type windowEvent struct{ id, key, value, at, watermark int64 }

type windowSpan struct{ start, end int64 }

// windowScenario is random input for one random kind of window.
type windowScenario struct {
	kind                      string
	size, step, offset, delay int64
	events                    []windowEvent
}

func newWindowScenario(random *rand.Rand) *windowScenario {
	s := &windowScenario{
		kind: []string{"TUMBLE", "HOP", "CUMULATE", "SESSION"}[random.IntN(4)],
		size: 1 + random.Int64N(12), step: 1 + random.Int64N(8), offset: random.Int64N(9) - 4, delay: random.Int64N(12),
	}
	switch s.kind {
	case "TUMBLE":
		s.step = s.size
	case "CUMULATE":
		s.size = s.step * (1 + random.Int64N(4))
	}
	watermark, now := int64(math.MinInt64), int64(-40)
	for id := range int64(120) {
		now += random.Int64N(4)
		event := windowEvent{id, random.Int64N(3), random.Int64N(5), now - random.Int64N(3)*random.Int64N(12), watermark}
		s.events, watermark = append(s.events, event), max(watermark, event.at-s.delay)
	}
	return s
}

func windowInterval(millis int64) string {
	return fmt.Sprintf("INTERVAL '%.3f' SECOND", float64(millis)/1000)
}

func (s *windowScenario) function() string {
	lengths := windowInterval(s.size) + ", " + windowInterval(s.offset)
	switch s.kind {
	case "SESSION":
		return "SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), " + windowInterval(s.size) + ")"
	case "HOP", "CUMULATE":
		lengths = windowInterval(s.step) + ", " + lengths
	}
	return s.kind + "(TABLE events, DESCRIPTOR(ts), " + lengths + ")"
}

// spansOf tries every window that could be near a time.
func (s *windowScenario) spansOf(at int64) (spans []windowSpan) {
	for n := int64(-100); n < 350; n++ {
		if s.kind != "CUMULATE" {
			spans = append(spans, windowSpan{s.offset + n*s.step, s.offset + n*s.step + s.size})
			continue
		}
		for length := s.step; length <= s.size; length += s.step {
			spans = append(spans, windowSpan{s.offset + n*s.size, s.offset + n*s.size + length})
		}
	}
	return slices.DeleteFunc(spans, func(w windowSpan) bool { return at < w.start || at >= w.end })
}

type windowGroup struct {
	key int64
	windowSpan
}

// groups returns the events that count in each window of each key, and how many count in none because they are late.
func (s *windowScenario) groups() (groups map[windowGroup][]windowEvent, late int64) {
	groups = map[windowGroup][]windowEvent{}
	for _, event := range s.events {
		open := func(w windowSpan) bool { return w.end-1 > event.watermark }
		spans, members := s.spansOf(event.at), []windowEvent{event}
		if s.kind == "SESSION" {
			merged := windowSpan{event.at, event.at + s.size}
			for group, held := range maps.Clone(groups) {
				if group.key == event.key && open(group.windowSpan) && group.start <= event.at+s.size && event.at <= group.end {
					merged, members = windowSpan{min(merged.start, group.start), max(merged.end, group.end)}, append(members, held...)
					delete(groups, group)
				}
			}
			spans = []windowSpan{merged}
		}
		if len(spans) > 0 && !slices.ContainsFunc(spans, open) {
			late++
		}
		for _, span := range spans {
			if group := (windowGroup{event.key, span}); open(span) {
				groups[group] = append(groups[group], members...)
			}
		}
	}
	return groups, late
}

// run returns a query's rows, once a watermark has passed everything and left no state.
func (s *windowScenario) run(t *testing.T, random *rand.Rand, sql string) (rows []string, late int64) {
	t.Helper()
	engine, err := freshet.Open(freshet.WithLogger(nil),
		freshet.Set("freshet.batch-size", []string{"1", "3", "1024"}[random.IntN(3)]),
		freshet.Set("parallelism.default", []string{"1", "4"}[random.IntN(2)]),
		freshet.Set("table.exec.mini-batch.enabled", strconv.FormatBool(random.IntN(2) == 0)))
	require.NoError(t, err)
	defer func() { require.NoError(t, engine.Close()) }()
	require.NoError(t, engine.Exec(t.Context(),
		"CREATE TABLE events (id BIGINT, k BIGINT, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - "+windowInterval(s.delay)+");"+
			"CREATE VIEW windowed AS SELECT * FROM "+s.function()))
	result, err := freshet.Query[changelog.Row](t.Context(), engine, sql, freshet.AsAppend)
	require.NoError(t, err)
	writer, err := freshet.NewWriter[changelog.Row](engine, "events")
	require.NoError(t, err)
	for events := range slices.Chunk(s.events, 1+random.IntN(60)) {
		var commit []changelog.Row
		for _, e := range events {
			commit = append(commit, changelog.Row{e.id, e.key, e.value, time.UnixMilli(e.at)})
		}
		require.NoError(t, writer.Insert(t.Context(), commit...))
	}
	require.NoError(t, writer.AdvanceWatermark(time.UnixMilli(10_000)))
	require.NoError(t, engine.Shutdown(t.Context()))
	for _, operator := range result.Status().Operators {
		require.Zero(t, operator.StateRows, operator.Name)
		late += operator.Dropped[freshet.DropLate]
	}
	for change, err := range result.Changes() {
		require.NoError(t, err)
		for i, value := range change.Row {
			if at, ok := value.(time.Time); ok {
				change.Row[i] = at.UnixMilli()
			}
		}
		rows = append(rows, fmt.Sprint(change.Row...))
	}
	return rows, late
}

func eachWindowScenario(t *testing.T, check func(t *testing.T, s *windowScenario, random *rand.Rand)) {
	t.Helper()
	for seed := range uint64(80) {
		random := rand.New(rand.NewPCG(seed, 4))
		s := newWindowScenario(random)
		t.Run(fmt.Sprint(seed, s.kind), func(t *testing.T) { check(t, s, random) })
	}
}

func TestWindowAggregatesMatchTheModel(t *testing.T) {
	eachWindowScenario(t, func(t *testing.T, s *windowScenario, random *rand.Rand) {
		groups, wantLate := s.groups()
		var want []string
		for group, events := range groups {
			sum, newest, distinct := int64(0), int64(0), map[int64]bool{}
			for _, e := range events {
				sum, newest, distinct[e.value] = sum+e.value, max(newest, e.id), true
			}
			want = append(want, fmt.Sprint(group.key, group.start, group.end, len(events), sum, newest, len(distinct)))
		}
		const sql = "SELECT k, window_start, window_end, COUNT(*), SUM(v), MAX(id), COUNT(DISTINCT v) FROM windowed %s GROUP BY k, window_start, window_end"
		got, late := s.run(t, random, fmt.Sprintf(sql, ""))
		require.ElementsMatch(t, want, got)
		require.Equal(t, wantLate, late)

		if s.kind != "SESSION" {
			lengths := strings.TrimPrefix(s.function(), s.kind+"(TABLE events, DESCRIPTOR(ts), ")
			got, _ = s.run(t, random, fmt.Sprintf(`SELECT k, %[1]s_START(ts, %[2]s, %[1]s_END(ts, %[2]s, COUNT(*), SUM(v), MAX(id), COUNT(DISTINCT v)
				FROM events GROUP BY k, %[1]s(ts, %[2]s`, s.kind, lengths))
			require.ElementsMatch(t, want, got)
		}

		// A filter on the bounds rules out slicing, and must not change the answer.
		got, _ = s.run(t, random, fmt.Sprintf(sql, "WHERE window_start < window_end"))
		require.ElementsMatch(t, want, got)
	})
}

func TestWindowTopNMatchesTheModel(t *testing.T) {
	eachWindowScenario(t, func(t *testing.T, s *windowScenario, random *rand.Rand) {
		groups, _ := s.groups()
		limit := 1 + random.IntN(3)
		var want []string
		for group, events := range groups {
			slices.SortFunc(events, func(a, b windowEvent) int { return cmp.Or(cmp.Compare(b.value, a.value), cmp.Compare(a.id, b.id)) })
			for i, e := range events[:min(limit, len(events))] {
				want = append(want, fmt.Sprint(group.start, group.end, e.id, i+1))
			}
		}
		got, _ := s.run(t, random, fmt.Sprint(`SELECT window_start, window_end, id,
			ROW_NUMBER() OVER (PARTITION BY k, window_start, window_end ORDER BY v DESC, id) AS place FROM windowed QUALIFY place <= `, limit))
		require.ElementsMatch(t, want, got)
	})
}

func TestWindowJoinMatchesTheModel(t *testing.T) {
	eachWindowScenario(t, func(t *testing.T, s *windowScenario, random *rand.Rand) {
		// With two inputs, whether a row behind the watermark is late depends on which is read first.
		for i := range s.events {
			s.delay, s.events[i].watermark = 100, math.MinInt64
		}
		groups, _ := s.groups()
		var want []string
		for group, events := range groups {
			for _, a := range events {
				partners := slices.DeleteFunc(slices.Clone(events), func(b windowEvent) bool { return b.value <= a.value })
				for _, b := range partners {
					want = append(want, fmt.Sprint(group.end, a.id, b.id))
				}
				if len(partners) == 0 {
					want = append(want, fmt.Sprint(group.end, a.id, nil))
				}
			}
		}
		got, _ := s.run(t, random, `SELECT a.window_end, a.id, b.id FROM windowed a LEFT JOIN windowed b
			ON a.k = b.k AND a.window_start = b.window_start AND a.window_end = b.window_end AND b.v > a.v`)
		slices.Sort(want)
		slices.Sort(got)
		require.Equal(t, want, got)
	})
}

func TestEventTimeOrderMatchesTheModel(t *testing.T) {
	eachWindowScenario(t, func(t *testing.T, s *windowScenario, random *rand.Rand) {
		var kept []windowEvent
		for _, event := range s.events {
			// A row is late if one with the same time or a later one has gone out, as a rise of the watermark makes it.
			if !slices.ContainsFunc(kept, func(e windowEvent) bool {
				return e.at >= event.at && e.at <= event.watermark && e.watermark < event.watermark
			}) {
				kept = append(kept, event)
			}
		}
		slices.SortStableFunc(kept, func(a, b windowEvent) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(b.value, a.value)) })
		var want []string
		for _, e := range kept {
			want = append(want, fmt.Sprint(e.id))
		}
		got, late := s.run(t, random, `SELECT id FROM events ORDER BY ts, v DESC`)
		require.Equal(t, want, got)
		require.EqualValues(t, len(s.events)-len(kept), late)
	})
}
