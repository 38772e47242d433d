// Package result holds the queue of changes between a dataflow and a reader in the host.
package result

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// capacity is the [vec.Weight] of the changes that may wait before their reader counts as behind.
const capacity = 16 * vec.BatchSize

// ErrEnd follows the last change of a query that has completed or drained.
// It is not io.EOF, which a failure to read a file could wrap.
var ErrEnd = errors.New("end of result")

// ErrClosed is what a queue gives once its reader has closed it.
var ErrClosed = diag.Errorf(diag.ErrClosed, "the result is closed")

var errBehind = diag.Errorf(diag.ErrLimit, "the reader fell more than %d changes behind, or %d MiB of text, and asked to fail then",
	capacity, capacity/vec.BatchSize*vec.BatchText>>20)

// Policy says what happens when a reader is behind.
type Policy uint8

// The policies.
const (
	Block Policy = iota + 1
	Fold
	Fail
)

// Queue is safe for concurrent use.
type Queue struct {
	Fields []changelog.Field
	// Key holds the positions of the columns that identify a row. It is nil if none do.
	Key       []int
	policy    Policy
	closed    chan struct{}
	closeOnce sync.Once

	mu      sync.Mutex
	changed sync.Cond
	batches []*vec.Batch
	weight  int
	folded  *state.Net // what has come after those batches
	lifted  int        // how many callers need the queue to take everything
	err     error      // what Next returns once the queue is empty
}

// NewQueue returns an empty queue. Only a retract stream can be folded.
func NewQueue(fields []changelog.Field, key []int, policy Policy) *Queue {
	q := &Queue{Fields: fields, Key: key, policy: policy, closed: make(chan struct{})}
	q.changed.L = &q.mu
	return q
}

// change alters the queue, and lets those who wait look again.
func (q *Queue) change(alter func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	alter()
	q.changed.Broadcast()
}

// Put adds a batch, unless the queue has ended. It stops waiting for room when ctx ends.
// If the reader has asked to fail, it ends the queue and returns that error.
func (q *Queue) Put(ctx context.Context, batch *vec.Batch) (err error) {
	q.change(func() {
		switch {
		case q.err != nil:
		case q.policy == Fold && (q.folded != nil || len(q.batches) > 0):
			if q.folded == nil {
				q.folded = state.NewNet(q.newCodec(), q.Key)
			}
			q.folded.Add(batch)
		case q.policy == Fail && q.weight >= capacity:
			q.err, err = errBehind, errBehind
		case q.awaitRoom(ctx):
			q.batches, q.weight = append(q.batches, batch), q.weight+weightOf(batch)
		}
	})
	return err
}

func weightOf(batch *vec.Batch) int { return vec.Weight(batch.Len, batch.TextBytes()) }

func (q *Queue) awaitRoom(ctx context.Context) bool {
	full := func() bool { return q.weight >= capacity && q.lifted == 0 }
	if full() {
		defer context.AfterFunc(ctx, func() { q.change(func() {}) })()
	}
	for full() && q.err == nil && ctx.Err() == nil {
		q.changed.Wait()
	}
	return q.err == nil && !full()
}

// LiftLimit lets Put wait for nothing, for a caller who may be the very reader.
func (q *Queue) LiftLimit() (restore func()) {
	q.change(func() { q.lifted++ })
	return func() { q.change(func() { q.lifted-- }) }
}

// End follows the last change with an error, or if that is nil, with [ErrEnd].
func (q *Queue) End(err error) { q.change(func() { q.err = cmp.Or(q.err, err, ErrEnd) }) }

// Close drops what was not read.
func (q *Queue) Close() {
	q.change(func() { q.batches, q.weight, q.folded, q.err = nil, 0, nil, ErrClosed })
	q.closeOnce.Do(func() { close(q.closed) })
}

// Closed is closed by [Queue.Close].
func (q *Queue) Closed() <-chan struct{} { return q.closed }

// Next waits for the next changes. After the last it returns [ErrEnd], or what stopped the query.
func (q *Queue) Next() (*vec.Batch, error) {
	for {
		batch, folded, err := q.take()
		if folded == nil {
			return batch, err
		}
		if batch = q.changesOf(folded); batch.Len > 0 {
			return batch, nil
		}
	}
}

func (q *Queue) newCodec() *state.Codec { return state.NewCodec(vec.Layouts(types.Of(q.Fields))) }

func (q *Queue) changesOf(folded *state.Net) *vec.Batch {
	var kinds []changelog.Kind
	var rows []string
	folded.DrainChanges(func(kind changelog.Kind, row string) { kinds, rows = append(kinds, kind), append(rows, row) })
	return &vec.Batch{Len: len(rows), Columns: q.newCodec().Decode(rows), Kinds: kinds}
}

func (q *Queue) take() (batch *vec.Batch, folded *state.Net, err error) {
	q.change(func() {
		for !q.ready() {
			q.changed.Wait()
		}
		switch {
		case len(q.batches) > 0:
			batch = q.batches[0]
			if q.batches[0], q.weight = nil, q.weight-weightOf(batch); len(q.batches) == 1 {
				q.batches = slices.Delete(q.batches, 0, 1)
			} else {
				q.batches = q.batches[1:]
			}
		case q.folded != nil:
			folded, q.folded = q.folded, nil
		default:
			err = q.err
		}
	})
	return batch, folded, err
}

// Ready reports whether something is there for [Queue.Next].
func (q *Queue) Ready() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.ready()
}

func (q *Queue) ready() bool { return len(q.batches) > 0 || q.folded != nil || q.err != nil }
