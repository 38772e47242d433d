package golden

// The checkpoints hold the state of what this file declares, so its names, types and behaviour must stay as they are.

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/operators/process"
	"github.com/freshet-sql/freshet/state"
)

// The input comes in steps. The golden checkpoint follows an earlier one, and so has deletions.
const (
	firstCheckpoint = 4
	lastCheckpoint  = 8
	steps           = 14
)

func timeOf(step int64) time.Time { return time.Unix(1_700_000_000+2*step, 0).UTC() }

type event struct {
	ID, K, V int64
	S        string
	TS       time.Time
}

// events returns three rows that are out of order, but not late.
func events(step int64) (rows []event) {
	for id := 3 * step; id < 3*step+3; id++ {
		at := timeOf(step).Add(time.Duration(id*7%5) * 450 * time.Millisecond)
		rows = append(rows, event{id, id * id % 7 % 3, id * 5 % 7, string(rune('a' + id%5)), at})
	}
	return rows
}

// items returns two upserts, and at some steps a delete.
func items(step int64) (changes []changelog.Change[event]) {
	for _, row := range events(step + 1) {
		change := changelog.Change[event]{Kind: changelog.UpdateAfter, Row: row}
		if change.Row.ID = row.ID * 3 % 11; row.ID%6 == 5 {
			change.Kind = changelog.Delete
		}
		changes = append(changes, change)
	}
	return changes
}

// stepSource gives one upsert for each step. Its position is the count of steps.
type stepSource struct {
	table connectors.Table
	next  <-chan int64
}

func (stepSource) Mode() changelog.Mode { return changelog.Upsert }

func (stepSource) Bounded() bool { return false }

func (s stepSource) Read(ctx context.Context, columns []int, feed connectors.Feed) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case step := <-s.next:
			if at := feed.Position(); step > 0 && at != strconv.FormatInt(step, 10) {
				return fmt.Errorf("step %d comes at the position %q", step, at)
			}
			batch := s.table.NewBatch(columns)
			if err := batch.Append(changelog.UpdateAfter, step%5, step); err != nil {
				return err
			}
			if err := feed.EmitAt(strconv.FormatInt(step+1, 10), batch); err != nil {
				return err
			}
		}
	}
}

// widest is an accumulator that is saved by its fields.
type widest struct {
	values []int64
	Seen   map[int64]bool
}

func (w *widest) Add(v int64) {
	if w.Seen == nil {
		w.Seen = map[int64]bool{}
	}
	w.values, w.Seen[v] = append(w.values, v), true
}

func (w *widest) Result() int64 {
	return (slices.Max(w.values)-slices.Min(w.values))*100 + int64(len(w.Seen))
}

// spelled is an accumulator that saves itself.
type spelled struct{ letters string }

func (s *spelled) Add(letter string) { s.letters += letter }

func (s *spelled) Result() string { return s.letters }

func (s *spelled) MarshalBinary() ([]byte, error) { return []byte(s.letters), nil }

func (s *spelled) UnmarshalBinary(b []byte) error {
	s.letters = string(b)
	return nil
}

// registerFunctions includes two whose answers tell the step at which they were asked.
func registerFunctions(engine *freshet.Engine, step *atomic.Int64) []error {
	return []error{
		freshet.RegisterAggregate[widest](engine, "widest"),
		freshet.RegisterAggregate[spelled](engine, "spelled"),
		freshet.RegisterScalar(engine, "step_of", func(int64) int64 { return step.Load() }),
		freshet.RegisterLookup(engine, "ask_step", func(int64) struct{ N int64 } { return struct{ N int64 }{step.Load()} }, freshet.LookupOptions{}),
	}
}

type remark struct {
	K    int64
	Text string
}

// watch has each kind of state and timer.
func watch(f *process.Function[int64, remark]) {
	last, recent := state.NewValue[event](f, "last"), state.NewList[int64](f, "recent")
	letters, prices := state.NewMap[string, int](f, "letters"), state.NewBroadcastMap[int64, int64](f, "prices")
	deadlines := f.OnEventTimer(func(k int64, at time.Time) error {
		f.Emit(remark{k, fmt.Sprint("by ", at.Unix(), ": ", slices.Collect(recent.All()))})
		recent.Clear()
		return nil
	})
	reminders := f.OnProcessingTimer(func(k int64, at time.Time) error {
		row, _ := last.Get()
		f.Emit(remark{k, fmt.Sprint("at ", at.Unix(), ": ", row.ID)})
		return nil
	})
	process.OnBroadcast(f, "items", func(change changelog.Change[event]) error {
		if change.Kind.Retracts() {
			prices.Delete(change.Row.ID)
		} else {
			prices.Set(change.Row.ID, change.Row.V)
		}
		return nil
	})
	process.OnRow(f, process.KeyBy("events", "k"), func(k int64, row event) error {
		before, _ := last.Get()
		count, _ := letters.Get(row.S)
		price, _ := prices.Get(row.V)
		last.Set(row)
		recent.Append(row.ID)
		letters.Set(row.S, count+1)
		deadlines.Set(row.TS.Truncate(6 * time.Second).Add(6 * time.Second))
		reminders.Set(f.Now().Truncate(7 * time.Second).Add(7 * time.Second))
		f.Emit(remark{k, fmt.Sprint(row.ID, " after ", before.ID, ", letter ", count, ", price ", price)})
		return nil
	})
}
