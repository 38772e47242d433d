package freshet

import (
	"context"
	"errors"
	"time"

	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/settings"
	"github.com/freshet-sql/freshet/storage"
)

// WithCheckpoints keeps the engine's state in a storage, with an interval between checkpoints. With zero,
// they are taken only when something waits for one. For a local folder, the settings 'execution.checkpointing.dir'
// and 'execution.checkpointing.interval' do the same. Nothing runs until [Engine.Start].
func WithCheckpoints(in storage.Storage, interval time.Duration) Option {
	return optionFunc(func(config *engine.Config) {
		config.Storage, config.Settings[settings.IntervalKey] = in, settings.Duration(interval)
	})
}

// WithSavepoint makes [Engine.Start] put the state of a savepoint in the place of what the checkpoints hold.
// It does so once: a later start with the same savepoint resumes from the checkpoints.
func WithSavepoint(from storage.Storage) Option {
	return optionFunc(func(config *engine.Config) { config.Savepoint = from })
}

// Start restores the newest checkpoint into all the tables, views and jobs that have been declared, and runs them.
// State belongs to their names, and Start refuses any that nothing claims ([ErrIncompatibleState]).
// It also refuses a storage that another engine is using ([storage.ErrLocked]). After those two errors it may be
// called again; after one in restoring, the engine is closed. With checkpoints off it does nothing.
func (e *Engine) Start(ctx context.Context) error { return e.core.Start(ctx) }

// Checkpoint takes one now. It returns when that is durable, and exactly-once sinks show what it holds.
func (e *Engine) Checkpoint(ctx context.Context) error { return e.core.Checkpoint(ctx) }

// AwaitDurable returns when the next checkpoint has made every commit so far durable, or with the reason why it has not.
func (e *Engine) AwaitDurable(ctx context.Context) error { return e.core.AwaitDurable(ctx, false) }

// Position returns what was last committed for a writer with [Tx.SetPosition], or "" if nothing was.
// Just after [Engine.Start], that is the position whose rows the restored state has had.
func (e *Engine) Position(writer string) (string, error) { return e.core.Position(writer) }

// Savepoint takes a checkpoint, and writes a copy of it that stands alone to an empty storage. See [WithSavepoint].
func (e *Engine) Savepoint(ctx context.Context, to storage.Storage) error {
	return e.core.Savepoint(ctx, to)
}

// OpenSavepoint returns an engine that has the materialized views of a savepoint or checkpoint, and nothing else.
// They can be read and queried, and never change. It runs none of their connectors, and writes nothing.
func OpenSavepoint(ctx context.Context, from storage.Storage, options ...Option) (*Engine, error) {
	e, err := Open(options...)
	if err != nil {
		return nil, err
	}
	if err := e.core.LoadViews(ctx, from); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}
