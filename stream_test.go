package freshet_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
)

func createTable[T any](t *testing.T, engine *freshet.Engine, spec freshet.TableSpec) *freshet.Writer[T] {
	t.Helper()
	w, err := freshet.CreateTable[T](t.Context(), engine, "t", spec)
	require.NoError(t, err)
	return w
}

// outcomeOf runs a call in the background of a bubble, as far as it gets.
func outcomeOf(call func() error) <-chan error {
	outcome := make(chan error, 1)
	go func() { outcome <- call() }()
	synctest.Wait()
	return outcome
}

func errorOf[T any](_ T, err error) error { return err }

func TestCreateTableTakesItsColumnsFromAStruct(t *testing.T) {
	type order struct {
		OrderID int
		Note    *string
		Tags    []string
		Placed  time.Time `sql:"placed at"`
	}
	engine := open(t, ``)
	createTable[order](t, engine, freshet.TableSpec{PrimaryKey: []string{"order_id"}, EventTime: "placed at", Delay: 100*time.Hour + 5*time.Millisecond})
	assert.Equal(t, []string{
		"+I [order_id BIGINT false PRI(order_id) <nil> <nil>]", "+I [note STRING true <nil> <nil> <nil>]", "+I [tags ARRAY<STRING> true <nil> <nil> <nil>]",
		"+I [placed at TIMESTAMP(3) *ROWTIME* true <nil> <nil> `placed at` - INTERVAL '360000.005' SECOND(10, 3)]",
	}, changes(t, query(t, engine, `DESCRIBE t`)))
}

func TestCreateTableLeavesNothingBehindWhenItRefuses(t *testing.T) {
	engine := open(t, ``)
	for want, spec := range map[string]freshet.TableSpec{
		`unknown column "id" in PRIMARY KEY`:     {PrimaryKey: []string{"id"}},
		`unknown column "TS" for the event time`: {EventTime: "TS"},
		`"n" must be a time.Time`:                {EventTime: "n"},
		"a Delay needs an EventTime":             {Delay: time.Second},
		"but is -1s":                             {EventTime: "ts", Delay: -time.Second},
		"but is 1µs":                             {EventTime: "ts", Delay: time.Microsecond},
		"has no 'connector'":                     {Options: map[string]string{"connector": "datagen"}},
		"retension":                              {Options: map[string]string{"retension": "all"}},
	} {
		_, err := freshet.CreateTable[signal](t.Context(), engine, "t", spec)
		require.ErrorIs(t, err, freshet.ErrInvalid)
		require.ErrorContains(t, err, want)
	}
	require.ErrorContains(t, errorOf(freshet.CreateTable[int](t.Context(), engine, "t", freshet.TableSpec{})), "use a struct")
	require.ErrorContains(t, errorOf(freshet.CreateTable[struct{ C chan int }](t.Context(), engine, "t", freshet.TableSpec{})), "field C")
	assert.Empty(t, changes(t, query(t, engine, `SHOW TABLES`)))
}

func TestNoRowOfAStreamWaitsAndItsCloseAdvancesNoWatermark(t *testing.T) {
	for _, form := range []string{"channel", "iterator"} {
		synctest.Test(t, func(t *testing.T) {
			engine, rows := open(t, ``), make(chan signal)
			w := createTable[signal](t, engine, freshet.TableSpec{EventTime: "ts", Delay: time.Second})
			out := follow(t, engine, `SELECT SUM(n) FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY window_start, window_end`)
			outcome := outcomeOf(func() error {
				if form == "channel" {
					return errorOf(w.InsertFrom(t.Context(), rows))
				}
				return errorOf(w.InsertSeq(t.Context(), func(yield func(signal) bool) {
					for s := range rows {
						yield(s)
					}
				}))
			})
			for _, s := range []signal{{"a", 1, atSecond(1)}, {"a", 2, atSecond(10)}, {"a", 4, atSecond(9)}, {"a", 8, atSecond(11)}} {
				rows <- s
			}
			synctest.Wait()
			out.expect("+I [5]")
			close(rows)
			require.NoError(t, <-outcome)
			out.expect()

			require.NoError(t, w.EndOfInput())
			change, err, _ := out.next()
			require.NoError(t, err)
			assert.Equal(t, row{int64(10)}, change.Row)
		})
	}
}

func TestAStreamGivesBackABadRowAndAllItTookAfterIt(t *testing.T) {
	const good = 1500
	all := slices.Repeat([]signal{{TS: atSecond(1)}}, 5000)
	for i := range all {
		all[i].N = int64(i)
	}
	all[good].TS = time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, form := range []string{"channel", "iterator"} {
		engine := open(t, ``)
		w := createTable[signal](t, engine, freshet.TableSpec{Options: map[string]string{"retention": "all"}})
		rows := make(chan signal, len(all))
		for _, s := range all {
			rows <- s
		}
		close(rows)
		insert := func() ([]signal, error) { return w.InsertFrom(t.Context(), rows) }
		if form == "iterator" {
			insert = func() ([]signal, error) {
				return w.InsertSeq(t.Context(), func(yield func(signal) bool) {
					for s := range rows {
						if !yield(s) {
							return
						}
					}
				})
			}
		}
		rest, err := insert()
		require.ErrorIs(t, err, freshet.ErrBadValue)
		require.ErrorContains(t, err, "field TS")
		assert.Equal(t, all[good:len(all)-len(rows)], rest, form)
		require.NoError(t, w.EndOfInput())
		assert.Len(t, changes(t, query(t, engine, `SELECT n FROM t`)), good, form)
	}
}

func TestAnIteratorMayReuseItsRows(t *testing.T) {
	type line struct{ Words []string }
	engine := open(t, ``)
	w := createTable[line](t, engine, freshet.TableSpec{})
	reusing := func(yield func(line) bool) {
		words := make([]string, 1)
		for _, words[0] = range []string{"a", "b"} {
			if !yield(line{words}) {
				return
			}
		}
	}
	rest, err := w.InsertSeq(t.Context(), reusing)
	require.ErrorContains(t, err, "no running query reads")
	assert.Equal(t, []line{{[]string{"a"}}}, rest)

	out := follow(t, engine, `SELECT * FROM t`)
	require.NoError(t, errorOf(w.InsertSeq(t.Context(), reusing)))
	out.expect("+I [[a]]", "+I [[b]]")
}

func TestAPanicInAnIteratorLeavesNoGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := createTable[limit](t, open(t, ``), freshet.TableSpec{})
		assert.PanicsWithValue(t, "own", func() { _, _ = w.InsertSeq(t.Context(), func(func(limit) bool) { panic("own") }) })
	})
}

func TestWaitingForAChannelEndsWithTheTableOrTheContext(t *testing.T) {
	for _, ending := range []string{"cancel", "close", "shutdown", "drop", "end"} {
		synctest.Test(t, func(t *testing.T) {
			engine := open(t, ``)
			w := createTable[limit](t, engine, freshet.TableSpec{})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			outcome, want := outcomeOf(func() error { return errorOf(w.InsertFrom(ctx, make(chan limit))) }), freshet.ErrClosed
			switch ending {
			case "cancel":
				cancel()
				want = context.Canceled
			case "close":
				require.NoError(t, engine.Close())
			case "shutdown":
				require.NoError(t, engine.Shutdown(ctx))
			case "drop":
				require.NoError(t, engine.Exec(ctx, `DROP TABLE t`))
			case "end":
				require.NoError(t, w.EndOfInput())
			}
			assert.ErrorIs(t, <-outcome, want, ending)
		})
	}
}

func TestSendToEndsWhetherOrNotAnyoneReceives(t *testing.T) {
	for _, input := range []string{"quiet", "running", "ended"} {
		for _, ending := range []string{"cancel", "result", "engine"} {
			synctest.Test(t, func(t *testing.T) {
				engine := open(t, `CREATE TABLE t (n INT)`)
				result, out := query(t, engine, `SELECT * FROM t`), make(chan changelog.Change[row])
				if input != "quiet" {
					put(t, engine, "t", row{1})
				}
				if input == "ended" {
					require.NoError(t, writer(t, engine, "t").EndOfInput())
				}
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				outcome, want := outcomeOf(func() error { return result.SendTo(ctx, out) }), freshet.ErrClosed
				switch ending {
				case "cancel":
					cancel()
					want = context.Canceled
				case "result":
					require.NoError(t, result.Close())
				case "engine":
					require.NoError(t, engine.Close())
				}
				require.ErrorIs(t, <-outcome, want, "%s, %s", input, ending)
				_, more := <-out
				assert.False(t, more)
				assert.False(t, result.Status().Running)
			})
		}
	}
}

func TestSendToLosesNothingAtShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := open(t, `CREATE TABLE t (n INT)`)
		result, out := query(t, engine, `SELECT * FROM t`), make(chan changelog.Change[row])
		put(t, engine, "t", row{1}, row{2})
		outcome := outcomeOf(func() error { return result.SendTo(t.Context(), out) })
		require.NoError(t, engine.Shutdown(t.Context()))
		synctest.Wait()
		var got []row
		for change := range out {
			got = append(got, change.Row)
		}
		require.NoError(t, <-outcome)
		assert.Equal(t, []row{{int64(1)}, {int64(2)}}, got)
	})
}

func TestSendToReportsAFailure(t *testing.T) {
	engine := open(t, `CREATE TABLE t (n INT)`)
	result := query(t, engine, `SELECT 1 / n FROM t`)
	put(t, engine, "t", row{0})
	assert.ErrorIs(t, result.SendTo(t.Context(), make(chan changelog.Change[row])), freshet.ErrBadValue)
}
