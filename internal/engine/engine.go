// Package engine runs statements: it keeps the catalog and the settings, plans queries, and looks after their jobs.
// The library's front door and the command are both thin layers over it.
package engine

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/fed"
	"github.com/freshet-sql/freshet/internal/settings"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/storage"
	"github.com/freshet-sql/freshet/timeattr"
)

// Config is what an engine is given by its host.
type Config struct {
	// Connectors with the same name replace the earlier ones.
	Connectors []connectors.Connector
	Settings   settings.Values
	Clock      timeattr.Clock
	Logger     *slog.Logger
	// Storage, if not nil, turns checkpoints on, and Savepoint is where their state starts from. Both win over the settings.
	Storage, Savepoint storage.Storage
	// OpenStorage, if not nil, opens the places in the settings that are URLs.
	OpenStorage func(url string) (storage.Storage, error)
	// The standard streams are nil unless the host grants them.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Unfed means that the host writes to no table, so every table needs a connector.
	Unfed bool
	// InferFile, if not nil, lets a query name a file where it would name a table.
	InferFile InferFile
	// OnDrop, if not nil, receives each row that a job leaves out. It is called from many goroutines.
	OnDrop func(job string, drop dataflow.Drop)
}

// Engine is one catalog with its running jobs. It is safe for concurrent use.
type Engine struct {
	config     Config
	connectors map[string]connectors.Connector
	ctx        context.Context // ends when the engine closes
	cancel     context.CancelCauseFunc
	abandoned  context.Context // likewise, unless it has shut down in good order
	abandon    context.CancelFunc
	running    sync.WaitGroup
	closing    atomic.Bool // set under mu
	budget     dataflow.Budget
	pool       vec.Pool

	// timeline is locked after mu, if both are.
	timeline  dataflow.Timeline
	sealed    error             // why the host cannot write; the timeline guards it, and positions
	positions map[string]string // that writers have attached to their commits

	mu          sync.Mutex
	catalog     *catalog.Catalog
	database    string
	settings    settings.Values
	fed         map[*catalog.Table]*fed.Table
	views       map[*catalog.Table]*View
	jobs        []*Job // each after the views that it reads
	started     int
	unread      []*tap                             // of running jobs, whose readers have not been launched
	mismatches  map[*fed.Table]settings.OnMismatch // of the tables that wait for the start
	checkpoints *checkpoints                       // nil if they are off
}

var errClosed = diag.Errorf(diag.ErrClosed, "the engine is closed")

// New returns an engine with an empty catalog.
func New(config Config) (*Engine, error) {
	e := &Engine{
		config: config, connectors: map[string]connectors.Connector{}, positions: map[string]string{}, mismatches: map[*fed.Table]settings.OnMismatch{},
		catalog: catalog.New(), database: catalog.DefaultDatabase, fed: map[*catalog.Table]*fed.Table{}, views: map[*catalog.Table]*View{},
	}
	if err := e.adopt(config.Settings.With(nil)); err != nil {
		return nil, err
	}
	for _, connector := range config.Connectors {
		e.connectors[connector.Name] = connector
	}
	e.ctx, e.cancel = context.WithCancelCause(context.Background())
	e.abandoned, e.abandon = context.WithCancel(context.Background())
	return e, nil
}

// refuseWork makes every later statement fail, and every later write from the host.
func (e *Engine) refuseWork() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closing.Store(true)
	e.seal(errClosed)
}

// seal makes the host's writes fail with an error, or with nil, work again.
func (e *Engine) seal(reason error) {
	e.timeline.Lock()
	defer e.timeline.Unlock()
	e.sealed = reason
	for _, table := range e.fed {
		table.Seal(reason)
	}
}

// Commit applies writes from the host as one, along with the positions that their writers have reached.
func (e *Engine) Commit(ctx context.Context, writes []fed.Write, positions map[string]string) error {
	return fed.Commit(ctx, &e.timeline, fed.FromHost, func() error {
		if e.sealed == nil {
			maps.Copy(e.positions, positions)
		}
		return e.sealed
	}, writes...)
}

// Position returns the last position that was committed under a name.
func (e *Engine) Position(name string) (string, error) {
	e.timeline.Lock()
	defer e.timeline.Unlock()
	if errors.Is(e.sealed, errNotStarted) {
		return "", e.sealed
	}
	return e.positions[name], nil
}

// Close stops every job at once, and returns when their goroutines are gone.
func (e *Engine) Close() {
	e.abandon()
	e.stopAll()
}

// Abandoned is closed once the engine has been stopped at once, so that no one should wait to hand on its rows.
// After a shutdown in good order it is not.
func (e *Engine) Abandoned() <-chan struct{} { return e.abandoned.Done() }

func (e *Engine) stopAll() {
	e.cancel(errClosed)
	e.refuseWork()
	e.running.Wait()
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, v := range e.views {
		v.Stop(errClosed, false)
	}
}
