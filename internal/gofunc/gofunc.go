// Package gofunc runs the functions that a host writes in Go: it reads their signatures,
// converts their arguments and results, and turns their panics into errors that name them.
package gofunc

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/function"
)

// Function is a [*Scalar], a [*Table], an [*Aggregate] or a [*Lookup].
type Function interface {
	// Name returns the name as it was registered.
	Name() string
	// Usage says what kind of function it is and where it belongs, for one that stands elsewhere.
	Usage() string
}

// Options are what the host says of a function beyond its signature.
type Options struct {
	// Deterministic promises equal results for equal arguments.
	Deterministic bool
	// Returns, if not nil, replaces the type that is inferred for the result.
	Returns *changelog.Type
}

// named is the part that all functions share.
type named struct{ name string }

func (n named) Name() string { return n.name }

// blame says that err, unless it is nil, came from this function.
func (n named) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the function %s: %w", n.name, err)
}

// refuse is blame for a fault that is found before the function runs.
func (n named) refuse(err error) error {
	if err == nil {
		return nil
	}
	return diag.Errorf(diag.ErrInvalid, "%w", n.blame(err))
}

// run does work that calls the host's code.
func (n named) run(ctx context.Context, work func() error) error {
	return diag.Call(ctx, n.blame, work)
}

// Registry holds the functions of one engine, by their names in upper case.
type Registry map[string]Function

// Add refuses a name that is taken. None is ever replaced, so a name means the same in every view and plan.
func (r Registry) Add(f Function) error {
	switch name := strings.ToUpper(f.Name()); {
	case function.IsTaken(name):
		return diag.Errorf(diag.ErrInvalid, "%s is the name of a built-in function", name)
	case r[name] != nil:
		return diag.Errorf(diag.ErrInvalid, "a function named %s is already registered", r[name].Name())
	default:
		r[name] = f
		return nil
	}
}

// Names lists the functions in order.
func (r Registry) Names() []string {
	var names []string
	for _, key := range slices.Sorted(maps.Keys(r)) {
		names = append(names, r[key].Name())
	}
	return names
}

// AllNames lists the built-in functions too.
func (r Registry) AllNames() []string {
	names := append(function.Names(), r.Names()...)
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(strings.ToUpper(a), strings.ToUpper(b)) })
	return names
}
