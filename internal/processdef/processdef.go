// Package processdef describes a user's process function to the layers between its declaration and its operator.
package processdef

import (
	"fmt"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
)

// Function is all that a process function has declared.
type Function struct {
	Inputs []Input
	Output []changelog.Field
	// EventTime names the column of the output that is a time attribute, if one is.
	EventTime string
	States    []State
	// EventTimers and ProcessingTimers say which kinds of timer it has a handler for.
	EventTimers, ProcessingTimers bool
}

// Timed reports whether the function goes by watermarks.
func (f *Function) Timed() bool { return f.EventTimers || f.EventTime != "" }

// Input is a stream of rows that a function reads.
type Input struct {
	// Source is a query, or the name of a table or view.
	Source string
	// Key names the columns that partition the input. A broadcast input has none.
	Key       []string
	Broadcast bool
	// Updates means that the function takes changes of every kind.
	Updates bool
}

// State is a named piece of a function's state.
type State struct {
	Name string
	// Layout says what kind of state it is, and how its Go types are encoded.
	Layout string
}

// Code is the function itself, which only its operator can run.
type Code interface {
	// Describe returns what the function declares.
	Describe() (*Function, error)
	// Check refuses columns that the function's Go types cannot hold: those of each input, and those of the key.
	Check(inputs [][]changelog.Field, key []changelog.Field) error
}

// Handle carries code through public interfaces, where it is opaque.
type Handle struct{ code Code }

// NewHandle wraps code.
func NewHandle(code Code) Handle { return Handle{code} }

// Code returns the wrapped code, which is nil for the zero Handle.
func (h Handle) Code() Code { return h.code }

// Named says which function err is about, unless it is nil.
func Named(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("process function %s: %w", diag.Quote(name), err)
}
