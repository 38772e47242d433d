// Package keyed runs a user's process function. It knows the function's rows, keys and state only as
// columns and bytes; packages process and state give them their Go types.
package keyed

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/gostate"
	"github.com/freshet-sql/freshet/internal/processdef"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Code sets up one instance of a function.
type Code func(*Instance)

// Instance is what a function declares itself to, and then calls from its handlers.
// A call that is at fault does nothing, and fails the function when its handler returns.
type Instance struct {
	// Typed is set by the [Code].
	Typed Typed

	declared processdef.Function
	handlers []Handler
	stores   []*Store
	timers   [clocks]*timers

	operator *operator // nil during the setup
	scope    scope
	key      int32
	fault    error
}

// Typed is the part of an instance that knows the Go types of its keys and of its output.
type Typed interface {
	// BindKey prepares for keys with these columns.
	BindKey([]changelog.Field) error
	// LoadKeys decodes the keys of the next rows, and LoadTimerKey the one key of the next timer.
	LoadKeys(*vec.Batch) error
	LoadTimerKey(*vec.Batch) error
	// TakeOutput returns and forgets the rows that were emitted, or nil if there are none.
	TakeOutput() (*vec.Batch, error)
}

// Handler takes the rows of one input.
type Handler interface {
	// Bind prepares for rows with these columns.
	Bind([]changelog.Field) error
	// Load decodes the rows of the next calls.
	Load(*vec.Batch) error
	// Call passes one of the loaded rows to the function, with the loaded key at the same position.
	Call(row int, kind changelog.Kind) error
}

// scope is the part of the function that is running.
type scope uint8

const (
	inSetup scope = iota
	inKey         // the handler of a keyed row or of a timer
	inBroadcast
)

func (c Code) instantiate() (*Instance, error) {
	in := &Instance{key: state.None}
	err := diag.Contain(func() error { c(in); return in.fault })
	if keyed := len(in.declared.Inputs) - in.broadcasts(); err == nil && (keyed < 1 || keyed > 2 || in.broadcasts() > 1) {
		err = diag.Errorf(diag.ErrInvalid, "it needs one or two keyed inputs and at most one broadcast input, but has %d and %d", keyed, in.broadcasts())
	}
	return in, err
}

func (in *Instance) broadcasts() (count int) {
	for _, input := range in.declared.Inputs {
		count += int(vec.Bit(input.Broadcast))
	}
	return count
}

// Describe implements [processdef.Code].
func (c Code) Describe() (*processdef.Function, error) {
	in, err := c.instantiate()
	return &in.declared, err
}

// Check implements [processdef.Code].
func (c Code) Check(inputs [][]changelog.Field, key []changelog.Field) error {
	in, err := c.instantiate()
	if err != nil {
		return err
	}
	return in.bind(inputs, key)
}

var errUnsteady = diag.Errorf(diag.ErrInvalid, "its setup must declare the same things each time that it runs")

func (in *Instance) bind(inputs [][]changelog.Field, key []changelog.Field) error {
	if len(inputs) != len(in.handlers) {
		return errUnsteady
	}
	for i, handler := range in.handlers {
		if err := handler.Bind(inputs[i]); err != nil {
			return fmt.Errorf("input %d: %w", i+1, err)
		}
	}
	if err := in.Typed.BindKey(key); err != nil {
		return fmt.Errorf("the key: %w", err)
	}
	return nil
}

// Fail records what is wrong with a call, unless err is nil, and reports whether it did.
func (in *Instance) Fail(err error) bool {
	if err != nil {
		in.fault = cmp.Or(in.fault, err)
	}
	return err != nil
}

// refuse is [Instance.Fail] for a misuse.
func (in *Instance) refuse(format string, args ...any) {
	in.Fail(diag.Errorf(diag.ErrInvalid, format, args...))
}

// Declaring reports whether the setup is running, and otherwise refuses a call.
func (in *Instance) Declaring(call string) bool {
	if in.operator != nil {
		in.refuse("%s belongs in the setup, not in a handler", call)
	}
	return in.operator == nil
}

// Keyed reports whether there is a current key, and otherwise refuses a call.
func (in *Instance) Keyed(call string) bool {
	if in.scope != inKey {
		in.refuse("%s belongs in the handler of a keyed row or of a timer", call)
	}
	return in.scope == inKey
}

func (in *Instance) running(call string) bool {
	if in.operator == nil {
		in.refuse("%s belongs in a handler, not in the setup", call)
	}
	return in.operator != nil
}

// AddInput declares an input.
func (in *Instance) AddInput(input processdef.Input, handler Handler) {
	if !input.Broadcast && len(input.Key) == 0 {
		in.refuse("the input %s needs at least one key column", diag.Quote(input.Source))
	}
	if in.Declaring("declaring an input") {
		in.declared.Inputs, in.handlers = append(in.declared.Inputs, input), append(in.handlers, handler)
	}
}

// SetOutput declares the columns of the output, of which eventTime, if not empty, names the time attribute.
func (in *Instance) SetOutput(fields []changelog.Field, eventTime string) {
	in.declared.Output, in.declared.EventTime = fields, eventTime
}

// AddStore implements [gostate.Host].
func (in *Instance) AddStore(name, layout string, broadcast bool) gostate.Store {
	store := newStore(in, name, tagOfState(name), broadcast)
	switch {
	case name == "":
		in.refuse("state needs a name")
	case slices.ContainsFunc(in.declared.States, func(s processdef.State) bool { return s.Name == name }):
		in.refuse("the state %s is declared twice", diag.Quote(name))
	}
	if in.Declaring("declaring state") {
		in.declared.States, in.stores = append(in.declared.States, processdef.State{Name: name, Layout: layout}), append(in.stores, store)
	}
	return store
}

// Emitted is told how many rows wait in [Instance.Typed], and sends them on if they fill a batch.
func (in *Instance) Emitted(waiting int) {
	if in.operator.waiting = waiting; waiting >= in.operator.batchSize {
		in.Fail(in.operator.flush())
	}
}

// Now returns the processing time.
func (in *Instance) Now() int64 {
	if !in.running("Now") {
		return 0
	}
	return in.operator.now
}

// Watermark returns how far event time has come, short of its end.
func (in *Instance) Watermark() int64 {
	if !in.declared.Timed() {
		in.refuse("Watermark needs a function that goes by event time; declare OnEventTimer or EventTimeColumn")
	}
	if !in.running("Watermark") {
		return dataflow.BeforeAll
	}
	return in.operator.watermark
}

// Ended reports whether time has reached its end.
func (in *Instance) Ended() bool { return in.running("Ended") && in.operator.ended }

// Context returns a context that ends with the query.
func (in *Instance) Context() context.Context {
	if !in.running("Context") {
		return context.Background()
	}
	return in.operator.host.Lifetime()
}
