// Package process lets a Go function with its own state and timers be a step of a query, between the SQL
// that gives it rows and the SQL that reads what it emits.
//
// A function is a setup that declares inputs, state and timers, and ties a handler to each input and kind of timer.
// [Define] wraps it for freshet's Engine.CreateProcess, which gives it a name that SQL reads like a view's.
//
// Rows are partitioned by key among the function's parallel instances. The setup runs for each instance, whose
// handlers then run one at a time on one goroutine. State and timers always stand for those of the key that
// the running handler was called with. They go into checkpoints; the setup's own variables do not.
//
// An error or a panic in a handler fails the query. So does a misuse of this package, or a value that cannot
// be stored, once the handler has returned. A handler must not wait for the engine.
package process

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/gostate"
	"github.com/freshet-sql/freshet/internal/govalue"
	"github.com/freshet-sql/freshet/internal/processdef"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/keyed"
)

// Definition is a function that an engine can be given, any number of times.
type Definition processdef.Handle

// Define returns the function that setup declares. The setup also runs whenever a query is planned, so it must
// declare the same each time, and do nothing else.
//
// K holds the key: the Go type of its column, or a struct with a field for each of several.
// Out is a struct, whose fields are the columns of the output.
func Define[K, Out any](setup func(*Function[K, Out])) Definition {
	return Definition(processdef.NewHandle(keyed.Code(func(in *keyed.Instance) {
		f := &Function[K, Out]{stateOwner: gostate.NewHandle(in), in: in}
		in.Typed = &f.typed
		if fields, err := govalue.FieldsOf[Out](); !in.Fail(ofOutput(err)) {
			f.setOutput(fields, "")
			setup(f)
		}
	})))
}

func ofOutput(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("its output: %w", err)
}

// Function is one instance of a process function, with keys of type K and output rows of type Out.
// Only its setup and its handlers may use it. Package [github.com/freshet-sql/freshet/state] declares state on it.
type Function[K, Out any] struct {
	stateOwner
	in     *keyed.Instance
	fields []changelog.Field
	typed  typed[K, Out]
}

// stateOwner lets a handle be embedded without being exported.
type stateOwner = gostate.Handle

func (f *Function[K, Out]) setOutput(fields []changelog.Field, eventTime string) {
	var err error
	f.fields = fields
	f.typed.encoder, err = govalue.NewEncoder[Out](fields)
	f.in.Fail(ofOutput(err))
	f.in.SetOutput(fields, eventTime)
}

// EventTimeColumn declares that a [time.Time] column of the output is an event time, so that windows and the like
// can go by it. Its watermark is the function's. A row is on time if it carries the time of the event timer that
// emits it, or that of an input row which was on time, or anything later.
func (f *Function[K, Out]) EventTimeColumn(name string) {
	fields := slices.Clone(f.fields)
	if f.in.Declaring("EventTimeColumn") && !f.in.Fail(ofOutput(govalue.MakeEventTime(fields, name))) {
		f.setOutput(fields, name)
	}
}

// Emit inserts a row into the output. As with a send on a channel, what the row points to must not change afterwards.
// The handler of a broadcast input cannot emit, since every instance would.
func (f *Function[K, Out]) Emit(row Out) {
	if f.in.Keyed("Emit") {
		f.typed.output = append(f.typed.output, row)
		f.in.Emitted(len(f.typed.output))
	}
}

// Now returns the processing time, from the engine's clock. It stands still while a handler runs.
func (f *Function[K, Out]) Now() time.Time { return time.UnixMicro(f.in.Now()).UTC() }

// Watermark returns how far event time has come: a row with that time or an earlier one is late, though it is
// still passed to its handler. It is the zero time until there is a watermark. The function must go by event
// time, which it does if it declares [Function.OnEventTimer] or [Function.EventTimeColumn].
func (f *Function[K, Out]) Watermark() time.Time {
	if watermark := f.in.Watermark(); watermark != dataflow.BeforeAll {
		return time.UnixMicro(watermark).UTC()
	}
	return time.Time{}
}

// Ended reports whether the input is complete, so that timers fire whatever their time. An event timer that
// always sets another must then stop, or the query never ends. An input without an event time is not
// waited for by a function that goes by it.
func (f *Function[K, Out]) Ended() bool { return f.in.Ended() }

// Context returns a context that ends when the query does, for a handler that waits for something.
func (f *Function[K, Out]) Context() context.Context { return f.in.Context() }

// typed implements [keyed.Typed].
type typed[K, Out any] struct {
	decoder        *govalue.Decoder[K]
	keys, timerKey []K
	encoder        *govalue.Encoder[Out]
	output         []Out
}

func (t *typed[K, Out]) BindKey(fields []changelog.Field) (err error) {
	t.decoder, err = govalue.NewDecoder[K](fields)
	return err
}

func (t *typed[K, Out]) LoadKeys(keys *vec.Batch) (err error) {
	t.keys, err = t.decoder.Decode(keys, t.keys)
	return err
}

func (t *typed[K, Out]) LoadTimerKey(key *vec.Batch) (err error) {
	t.timerKey, err = t.decoder.Decode(key, t.timerKey)
	return err
}

func (t *typed[K, Out]) TakeOutput() (*vec.Batch, error) {
	if len(t.output) == 0 {
		return nil, nil
	}
	batch, err := t.encoder.Encode(t.output)
	clear(t.output)
	t.output = t.output[:0]
	return batch, ofOutput(err)
}
