package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/freshet-sql/freshet/connectors"
)

// The pause before a retry doubles between these.
const (
	firstPause   = 50 * time.Millisecond
	longestPause = 5 * time.Second
)

// outside marks the failure of a connector, which a rollback may get past.
type outside struct{ error }

func (o outside) Unwrap() error { return o.error }

// permanent marks a failure after which a call cannot be made again, whatever its connector says.
type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// retrier repeats a connector's calls while they fail in a way that may pass.
type retrier struct {
	timeout time.Duration
	logger  *slog.Logger

	failingSince time.Time
	pause        time.Duration
}

func (x *execution) retrier() retrier {
	return retrier{timeout: x.options.RetryTimeout, logger: x.config.Logger}
}

// progress starts the timeout afresh, for a long call that has got somewhere.
func (r *retrier) progress() { r.failingSince = time.Time{} }

func (r *retrier) do(ctx context.Context, what string, call func() error) error {
	for r.progress(); ; r.pause = min(2*r.pause, longestPause) {
		err := call()
		if _, final := errors.AsType[permanent](err); final || !errors.Is(err, connectors.ErrTransient) || ctx.Err() != nil {
			return err
		}
		if r.failingSince.IsZero() {
			r.failingSince, r.pause = time.Now(), firstPause
		}
		if time.Since(r.failingSince) >= r.timeout {
			return fmt.Errorf("still failing after the 'freshet.retry.timeout' of %v: %w", r.timeout, err)
		}
		r.logger.Warn("freshet will try again", "doing", what, "in", r.pause, "error", err)
		if err := sleep(ctx, r.pause); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
