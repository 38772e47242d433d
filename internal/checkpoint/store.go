package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"sync"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/storage"
)

// Store is an open storage of checkpoints. Its methods may be called concurrently.
// What it tells of owners and entries is the newest checkpoint plus what has been staged since.
type Store struct {
	storage  storage.Storage
	id       string
	readOnly bool
	retain   int
	logger   *slog.Logger
	limits   limits
	lifetime context.Context // ends with Close
	stop     context.CancelFunc

	// writing is held to change which checkpoints there are. It comes before mu.
	writing    sync.Mutex
	unlock     func() error
	lastNumber int64  // the greatest that has been tried
	mark       string // the newest mark file
	compaction *compaction

	mu       sync.Mutex
	current  contents
	changed  bool           // current differs from the newest checkpoint
	retained []*checkpoint  // newest first; changed under both locks
	pins     map[string]int // files that are being read or written
}

func (s *Store) newest() *checkpoint { return s.retained[0] }

func (s *Store) wrap(err error) error { return inStorage(s.storage, err) }

func inStorage(in storage.Storage, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("checkpoint storage %s: %w", in, err)
}

// Close stops the work in the background and gives up the lock. What is staged is lost.
func (s *Store) Close() error {
	s.stop()
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.compaction != nil {
		<-s.compaction.done
	}
	unlock := s.unlock
	s.unlock = func() error { return nil }
	return s.wrap(unlock())
}

// ID is random lower-case letters and digits, and is the same for as long as the storage lasts.
func (s *Store) ID() string { return s.id }

// Newest describes the newest checkpoint.
func (s *Store) Newest() Header {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.newest().Header
}

// Counter returns the greatest counter that has been given to [Store.Commit] or imported.
func (s *Store) Counter() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current.counter
}

// Owners returns all owners, by kind and name.
func (s *Store) Owners() []Owner {
	s.mu.Lock()
	defer s.mu.Unlock()
	var owners []Owner
	for _, name := range s.current.names() {
		owners = append(owners, s.current.owners[name].clone())
	}
	return owners
}

// Owner returns one owner.
func (s *Store) Owner(name Name) (Owner, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	owner, found := s.current.owners[name]
	return owner.clone(), found
}

// Size returns the bytes that an operator's entries take, with the outdated ones that are not yet compacted away.
func (s *Store) Size(name Name, operatorID string) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	size, _ := totals(s.current.pieces[operatorKey{name, operatorID}])
	return size
}

// Read yields an operator's live entries, in the order in which they were last put. A run and its bytes
// are valid only until the next, and the bytes must not be changed. An error of each is returned as it is.
func (s *Store) Read(ctx context.Context, name Name, operatorID string, each func([]saved.Entry) error) error {
	s.mu.Lock()
	pieces := s.current.pieces[operatorKey{name, operatorID}]
	unpin := s.pin(fileNames(pieces))
	s.mu.Unlock()
	defer unpin()
	var stopped error
	err := s.merge(pieces).runAhead(ctx, func(entries []saved.Entry) error {
		stopped = each(entries)
		return stopped
	})
	if stopped != nil {
		return stopped
	}
	return s.wrap(err)
}

func (s *Store) merge(pieces []*piece) merge {
	return merge{from: s.storage, pieces: pieces, mostIndexed: s.limits.mostIndexed}
}

// Stage replaces an owner's description, and adds deltas by operator ID. Operators that the owner does not
// list lose their entries. The store keeps the deltas' bytes and the operators' shapes, which must not change.
func (s *Store) Stage(owner Owner, deltas map[string][]*saved.Delta) {
	owner = owner.clone()
	s.mu.Lock()
	defer s.mu.Unlock()
	if before, found := s.current.owners[owner.Name]; !found || !reflect.DeepEqual(before, owner) {
		for _, operator := range before.Operators {
			if !owner.lists(operator.Shape.ID) {
				delete(s.current.pieces, operatorKey{owner.Name, operator.Shape.ID})
			}
		}
		s.current.owners[owner.Name], s.changed = owner, true
	}
	for id, ofInstances := range deltas {
		if p := stagedPiece(ofInstances...); p.entries > 0 && owner.lists(id) {
			key := operatorKey{owner.Name, id}
			if slices.ContainsFunc(ofInstances, func(d *saved.Delta) bool { return d != nil && d.Whole() }) {
				delete(s.current.pieces, key)
			}
			s.current.pieces[key], s.changed = append(slices.Clip(s.current.pieces[key]), p), true
		}
	}
}

// Clear stages the removal of an operator's entries.
func (s *Store) Clear(name Name, operatorID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := operatorKey{name, operatorID}
	s.changed = s.changed || len(s.current.pieces[key]) > 0
	delete(s.current.pieces, key)
}

// Drop stages the removal of an owner and its entries.
func (s *Store) Drop(name Name) {
	s.mu.Lock()
	defer s.mu.Unlock()
	owner, found := s.current.owners[name]
	for _, operator := range owner.Operators {
		delete(s.current.pieces, operatorKey{name, operator.Shape.ID})
	}
	delete(s.current.owners, name)
	s.changed = s.changed || found
}

// write runs work that changes the storage, one at a time, and with a context that Close ends too.
func (s *Store) write(ctx context.Context, work func(context.Context) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	switch {
	case s.lifetime.Err() != nil:
		return s.wrap(diag.ErrClosed)
	case s.readOnly:
		return s.wrap(errors.New("it is open only for reading"))
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.lifetime, cancel)()
	return s.wrap(work(ctx))
}
