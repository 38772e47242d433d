package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/freshet-sql/freshet/internal/checkpoint"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/settings"
	"github.com/freshet-sql/freshet/storage"
)

// checkpoints is an engine's means to take them.
type checkpoints struct {
	settings.Checkpoints
	storage, savepoint storage.Storage

	// The engine's lock guards these.
	store   *checkpoint.Store        // nil until the engine is started, and then the same
	dropped map[checkpoint.Name]bool // before that
	// awaited are yet to be declared, and have state that follows views. Until they are, no view runs and gets ahead of it.
	awaited []checkpoint.Name

	counter atomic.Int64 // numbers the sinks' transactions
	wanted  chan struct{}
	turn    chan struct{} // holds a token while a checkpoint is taken or copied
	// deferred means that the last checkpoint went without some job, or was not taken for its sake.
	deferred atomic.Bool
	next     atomic.Pointer[outcome] // of the checkpoint that has not been cut yet

	// writing is held from staging a checkpoint to committing it. It is locked after the engine, if both are.
	writing sync.Mutex
}

// outcome is how a checkpoint has ended.
type outcome struct {
	done chan struct{}
	err  error
}

var (
	errNotStarted    = diag.Errorf(diag.ErrInvalid, "checkpoints are on, so nothing runs before Start")
	errNoCheckpoints = diag.Errorf(diag.ErrInvalid, "checkpoints are off; turn them on with the setting 'execution.checkpointing.dir'")
)

// configureCheckpoints takes on new settings, which it can only while there is no state.
func (e *Engine) configureCheckpoints(wanted settings.Checkpoints) (err error) {
	if e.checkUnchanged(wanted) == nil && (e.checkpoints != nil || e.config.Storage == nil) {
		return nil
	}
	if len(e.jobs)+len(e.fed)+len(e.views) > 0 || e.checkpoints != nil && e.checkpoints.store != nil {
		return e.checkUnchanged(wanted)
	}
	c := &checkpoints{Checkpoints: wanted, dropped: map[checkpoint.Name]bool{}, wanted: make(chan struct{}, 1), turn: make(chan struct{}, 1)}
	c.next.Store(&outcome{done: make(chan struct{})})
	if c.storage, err = e.place(e.config.Storage, wanted.Dir); err != nil {
		return err
	}
	if c.savepoint, err = e.place(e.config.Savepoint, wanted.Savepoint); err != nil {
		return err
	}
	if e.checkpoints = c; c.storage == nil {
		e.checkpoints = nil
		e.seal(nil)
	} else {
		e.seal(errNotStarted)
	}
	return nil
}

// checkUnchanged refuses settings of checkpoints other than the engine's.
func (e *Engine) checkUnchanged(wanted settings.Checkpoints) error {
	if e.checkpoints == nil && wanted.Dir == "" || e.checkpoints != nil && e.checkpoints.Checkpoints == wanted {
		return nil
	}
	return diag.Errorf(diag.ErrInvalid, "the settings of checkpoints hold for the whole engine, and must come before its first query, view, or table without a connector")
}

// checkSavepointIsUsed refuses to run with empty state when the host has named a savepoint.
func (x *execution) checkSavepointIsUsed() error {
	if x.checkpoints == nil && (x.config.Savepoint != nil || x.options.Checkpoints.Savepoint != "") {
		return fmt.Errorf("a savepoint is restored into the storage of checkpoints, but %w", errNoCheckpoints)
	}
	return nil
}

// place returns the storage that the host has given, or else the one that a setting names, or nil.
func (e *Engine) place(given storage.Storage, setting string) (storage.Storage, error) {
	if given != nil || setting == "" {
		return given, nil
	}
	return OpenStorage(setting, e.config.OpenStorage)
}

// OpenStorage returns the storage at a path or a URL. remote, if not nil, opens the URLs that are not of files.
func OpenStorage(place string, remote func(url string) (storage.Storage, error)) (storage.Storage, error) {
	switch scheme, path, isURL := strings.Cut(place, "://"); {
	case !isURL || strings.Contains(scheme, "/"):
		return storage.Dir(strings.TrimPrefix(place, "file:")), nil
	case scheme == "file":
		return storage.Dir(path), nil
	case remote == nil:
		return nil, diag.Errorf(diag.ErrInvalid, "a setting can name only a local folder; give any other storage to Open as an option")
	}
	return remote(place)
}

// expect notes the names that will be declared, of which some jobs have been.
func (c *checkpoints) expect(names []checkpoint.Name, declared []*Job) {
	c.awaited = slices.DeleteFunc(slices.Clone(names), func(name checkpoint.Name) bool {
		owner, _ := c.store.Owner(name)
		return len(owner.Inputs) == 0
	})
	for _, job := range declared {
		c.declare(job)
	}
}

// declare notes a new job. One that needs a view's rows cannot wait for those that come after it. c may be nil.
func (c *checkpoints) declare(job *Job) {
	if c != nil {
		needsViews := job.view == nil && len(job.follows) > 0
		c.awaited = slices.DeleteFunc(c.awaited, func(name checkpoint.Name) bool { return needsViews || name == job.stateName() })
	}
}

// lets reports whether a job may run. c may be nil.
func (c *checkpoints) lets(job *Job) bool {
	return c == nil || c.store != nil && (job.view == nil || len(c.awaited) == 0)
}

// want asks for a checkpoint soon.
func (c *checkpoints) want() {
	select {
	case c.wanted <- struct{}{}:
	default:
	}
}

// nudge says that what has kept a job out of checkpoints may have passed. c may be nil.
func (c *checkpoints) nudge() {
	if c != nil && c.deferred.Load() {
		c.want()
	}
}

// await returns when a checkpoint holds all the commits so far. It asks for one if told to, or if none would come.
func (c *checkpoints) await(ctx context.Context, now bool) error {
	next := c.next.Load()
	if now || c.Interval == 0 {
		c.want()
	}
	select {
	case <-next.done:
		if next.err != nil {
			return next.err
		}
		// The caller is about to act on it, so no older checkpoint may ever take its place.
		return c.store.Mark(ctx)
	case <-ctx.Done():
		return fmt.Errorf("waiting for a checkpoint: %w", context.Cause(ctx))
	}
}

func (e *Engine) startedCheckpoints() *checkpoints {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.checkpoints == nil || e.checkpoints.store == nil {
		return nil
	}
	return e.checkpoints
}

// Checkpointed reports whether checkpoints are on.
func (e *Engine) Checkpointed() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.checkpoints != nil
}

// AwaitDurable returns when a checkpoint holds all the commits so far. With now, it does not wait for the interval.
func (e *Engine) AwaitDurable(ctx context.Context, now bool) error {
	if err := e.refusal(); err != nil {
		return err
	}
	c := e.startedCheckpoints()
	if c == nil {
		return errNoCheckpoints
	}
	defer e.liftLimits()()
	return c.await(ctx, now)
}

// Checkpoint takes one now, and returns when the sinks have published what it holds.
func (e *Engine) Checkpoint(ctx context.Context) error {
	if err := e.AwaitDurable(ctx, true); err != nil {
		return err
	}
	return e.Flush(ctx)
}

// keepCheckpointing takes checkpoints until the engine closes.
func (e *Engine) keepCheckpointing(c *checkpoints) {
	stopTimer := func() {}
	for {
		if stopTimer(); c.Interval > 0 {
			stopTimer = e.config.Clock.At(e.config.Clock.Now().Add(c.Interval), c.want)
		}
		select {
		case <-c.wanted:
			e.takeCheckpoint(c)
		case <-e.ctx.Done():
			stopTimer()
			last := c.next.Load()
			last.err = errClosed
			close(last.done)
			c.writing.Lock()
			defer c.writing.Unlock()
			if err := c.store.Close(); err != nil {
				e.config.Logger.Warn("freshet could not release the storage of checkpoints", "error", err)
			}
			return
		}
	}
}

// retire settles the state of a job that has ended.
func (c *checkpoints) retire(job *Job) {
	if c.store == nil || errors.Is(job.err, errDropped) || job.execution.ctx.Err() != nil {
		return
	}
	defer c.want()
	c.writing.Lock()
	defer c.writing.Unlock()
	r := job.run.Load()
	r.void = true
	switch name := job.stateName(); {
	case !r.started:
	case job.err == nil:
		r.spared = true
		for _, shape := range r.sinks {
			if shape.Kind == sinkKind {
				c.store.Clear(name, shape.ID) // it has published them all
			}
		}
	default:
		c.noteOverrun(job)
	}
}

// noteOverrun keeps a job that has failed from writing again what a fed table has had since the job was last saved.
func (c *checkpoints) noteOverrun(job *Job) {
	if len(job.writes) > 0 {
		owner, _ := c.store.Owner(job.stateName())
		owner.Name, owner.Overran = job.stateName(), job.writes[0].Name
		c.store.Stage(owner, nil)
	}
}

// discard drops the state of a name, and of the job that has it, if that is not nil.
func (c *checkpoints) discard(name checkpoint.Name, job *Job) {
	if c == nil {
		return
	}
	if c.store == nil {
		c.dropped[name] = true
		return
	}
	defer c.want()
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.store.Drop(name); job != nil {
		r := job.run.Load()
		r.void, r.spared = true, true
	}
}
