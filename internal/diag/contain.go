package diag

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
)

// Contain turns a panic into an error, so that a fault in one query spares its host.
func Contain(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}

var errExited = errors.New("it ended its goroutine without returning")

// Conclude is [Contain] for all that a goroutine does. It calls then with the outcome,
// even after a [runtime.Goexit], such as that of a test's Fatal, which nothing can stop.
func Conclude(work func() error, then func(error)) {
	err := errExited
	defer func() { then(err) }()
	err = Contain(work)
}

type failKey struct{}

// Failable is [context.WithCancelCause] for a context that [Call] can cancel too.
func Failable(parent context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	return context.WithValue(ctx, failKey{}, cancel), cancel
}

// Call is [Contain] for work that calls the host's code, which blame names in an error.
// If that ends the goroutine, no error can be returned, so it becomes the cause of the nearest [Failable] of ctx.
func Call(ctx context.Context, blame func(error) error, work func() error) error {
	returned := false
	defer func() {
		if returned {
			return
		}
		if fail, ok := ctx.Value(failKey{}).(context.CancelCauseFunc); ok {
			fail(blame(errExited))
		}
	}()
	err := Contain(work)
	if returned = true; err != nil {
		return blame(err)
	}
	return nil
}
