package process_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/operators/process"
	"github.com/freshet-sql/freshet/state"
)

// A function with a value and an event timer reports each device that has been silent for a minute.
func Example() {
	type Beat struct {
		Device string
		TS     time.Time
	}
	type Silence Beat
	ctx := context.Background()
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()
	beats, err := freshet.CreateTable[Beat](ctx, engine, "beats", freshet.TableSpec{EventTime: "ts"})
	check(err)

	err = engine.CreateProcess(ctx, "silent", process.Define(func(f *process.Function[string, Silence]) {
		f.EventTimeColumn("ts")
		deadline := state.NewValue[time.Time](f, "deadline")
		timers := f.OnEventTimer(func(device string, at time.Time) error {
			f.Emit(Silence{Device: device, TS: at})
			deadline.Clear()
			return nil
		})
		process.OnRow(f, process.KeyBy("beats", "device"), func(_ string, beat Beat) error {
			old, _ := deadline.Get()
			if next := beat.TS.Add(time.Minute); next.After(old) {
				timers.Delete(old)
				timers.Set(next)
				deadline.Set(next)
			}
			return nil
		})
	}))
	check(err)
	silences, err := freshet.Query[Silence](ctx, engine, `SELECT * FROM silent`)
	check(err)

	noon := time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)
	check(beats.Insert(ctx, Beat{"pump", noon}, Beat{"fan", noon}, Beat{"fan", noon.Add(50 * time.Second)}))
	check(beats.AdvanceWatermark(noon.Add(90 * time.Second)))
	check(engine.Shutdown(ctx))
	for change, err := range silences.Changes() {
		check(err)
		fmt.Println(change.Kind, change.Row)
	}
	// Output: +I {pump 2026-05-01 12:01:00 +0000 UTC}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
