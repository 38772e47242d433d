package cdctest

import (
	"fmt"
	"sync"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Emission is one call of EmitAt.
type Emission struct {
	Position string
	// Changes are spelled as "+I [1 a]", and table after table.
	Changes []string
}

// Feed is a [connectors.CheckpointedFeed] that keeps what it is given.
type Feed struct {
	// Name is what ID returns, and From the first position.
	Name, From string
	// Observe, if not nil, is given the batches, which are then not kept.
	Observe func(connectors.Batch)

	mu        sync.Mutex
	emissions []Emission
	caughtUp  bool
}

// ID implements [connectors.CheckpointedFeed].
func (f *Feed) ID() string { return f.Name }

// Position implements [connectors.Feed].
func (f *Feed) Position() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.From
}

// EmitAt implements [connectors.Feed].
func (f *Feed) EmitAt(position string, batches ...connectors.Batch) error {
	emission := Emission{Position: position}
	for _, batch := range batches {
		switch {
		case vec.Handle(batch).Batch() == nil:
		case f.Observe != nil:
			f.Observe(batch)
		default:
			for i := range batch.Len() {
				emission.Changes = append(emission.Changes, fmt.Sprint(batch.Kind(i), " ", batch.Row(i)))
			}
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if position != "" {
		f.From = position
	}
	if len(emission.Changes) > 0 {
		f.emissions = append(f.emissions, emission)
	}
	return nil
}

// Emit implements [connectors.Feed].
func (f *Feed) Emit(batch connectors.Batch) error { return f.EmitAt("", batch) }

// CaughtUp implements [connectors.Feed].
func (f *Feed) CaughtUp() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.caughtUp = true
}

// Reject implements [connectors.Feed]. These sources never get past a bad record.
func (*Feed) Reject(reason error) { panic(reason) }

// Partition implements [connectors.Feed].
func (*Feed) Partition(int) {}

// EndPartition implements [connectors.Feed].
func (*Feed) EndPartition(int) {}

// Take returns the emissions with rows since it was last called.
func (f *Feed) Take() []Emission {
	f.mu.Lock()
	defer f.mu.Unlock()
	taken := f.emissions
	f.emissions = nil
	return taken
}

// Changes is Take for just the changes.
func (f *Feed) Changes() (changes []string) {
	for _, emission := range f.Take() {
		changes = append(changes, emission.Changes...)
	}
	return changes
}
