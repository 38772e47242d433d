package checkpoint

import (
	"context"
	"errors"

	"github.com/freshet-sql/freshet/internal/diag"
)

// limits steer compaction. Tests make them small.
type limits struct {
	// fanIn is how many pieces of like size are merged into one.
	fanIn int
	// slack is the waste in bytes that is not worth a rewrite.
	slack int64
	// mostIndexed is [merge.mostIndexed]. An entry takes 24 bytes.
	mostIndexed int64
}

func defaultLimits() limits { return limits{fanIn: 16, slack: 64 << 10, mostIndexed: 6 << 20} }

// mergeFrom returns the index from which an operator's stored pieces are due to be merged, or their count if none are.
//
// All are merged once the changes come to half of the first piece. Until then, only the newest are, to keep them few.
// So if 1% changes between checkpoints, each costs 1% for itself, 1% for small merges and 2% for whole ones.
func (l limits) mergeFrom(pieces []*piece) int {
	if len(pieces) < 2 {
		return len(pieces)
	}
	base := pieces[0]
	size, entries := totals(pieces[1:])
	// Deletions are small, so it takes the count to notice that most of the state is gone.
	outgrown := 2*size >= base.size || 2*entries >= base.entries
	if outgrown && (base.size+size > l.slack || len(pieces) >= l.fanIn) {
		return 0
	}
	// The longest run of newest pieces whose oldest is a small part of it: each byte is rewritten a logarithmic number of times.
	for from := 1; len(pieces)-from >= l.fanIn; from++ {
		if pieces[from].size*int64(l.fanIn) <= 2*size {
			return from
		}
		size -= pieces[from].size
	}
	return len(pieces)
}

// overdue reports whether an operator's pieces have piled up far beyond what mergeFrom allows.
func (l limits) overdue(pieces []*piece) bool {
	if len(pieces) < l.fanIn/2 || l.mergeFrom(pieces) == len(pieces) {
		return false
	}
	size, _ := totals(pieces[1:])
	return len(pieces) >= 8*l.fanIn || size > 4*pieces[0].size+16*l.slack
}

// plan returns the pieces to rewrite: those that are due to be merged, and those that keep a mostly dead file alive.
func (l limits) plan(c contents) []replacement {
	var plan []replacement
	used, kept := c.files(), map[operatorKey][]*piece{}
	for key, pieces := range c.operators() {
		pieces = pieces[:firstStaged(pieces)]
		from := l.mergeFrom(pieces)
		if len(pieces) < l.fanIn/2 && c.finished(key) { // they will grow no more, and a sink's are about to go
			from = len(pieces)
		}
		if kept[key] = pieces[:from]; from < len(pieces) {
			plan = append(plan, replacement{key: key, old: pieces[from:]})
		}
		for _, p := range pieces[from:] {
			used[p.file] -= p.size
		}
	}
	var live, waste int64
	for f, size := range used {
		if size > 0 {
			live, waste = live+size, waste+f.Size-size
		}
	}
	if waste <= live/2+l.slack {
		return plan
	}
	for key := range c.operators() {
		for i, p := range kept[key] {
			if 4*used[p.file] < 3*p.file.Size {
				plan = append(plan, replacement{key: key, old: kept[key][i : i+1]})
			}
		}
	}
	return plan
}

// compaction is one rewriting of pieces into a new file, in the background. The next checkpoint refers to that file.
type compaction struct {
	done chan struct{}
	err  error // set before done is closed
}

func (c *compaction) running() bool {
	if c == nil {
		return false
	}
	select {
	case <-c.done:
		return false
	default:
		return true
	}
}

// foundDamage reports whether the compaction has ended at a file that cannot be restored from.
func (c *compaction) foundDamage() bool {
	return c != nil && !c.running() && errors.Is(c.err, diag.ErrCorrupt)
}

// startCompaction starts one if it is due and none is running. It needs the writing lock.
func (s *Store) startCompaction() {
	if s.compaction.running() {
		return
	}
	s.compaction = nil
	name := newName(dataFile, s.lastNumber)
	c, unpinInputs := s.snapshot(func() contents { return s.current })
	plan := s.limits.plan(c)
	if len(plan) == 0 {
		unpinInputs()
		return
	}
	s.mu.Lock()
	unpinOutput := s.pin([]string{name})
	s.mu.Unlock()
	started := &compaction{done: make(chan struct{})}
	s.compaction = started
	go func() {
		defer close(started.done)
		defer unpinInputs()
		defer unpinOutput()
		started.err = diag.Contain(func() error { return s.compact(s.lifetime, c, plan, name) })
		if started.err != nil && s.lifetime.Err() == nil {
			s.logger.Warn("cannot compact checkpoint files", "storage", s.storage.String(), "error", started.err)
		}
	}()
}

func (s *Store) compact(ctx context.Context, c contents, plan []replacement, name string) error {
	err := writeData(ctx, s.storage, name, func(w *dataWriter) (err error) {
		for i := 0; i < len(plan) && err == nil; i++ {
			r := &plan[i]
			m := s.merge(r.old)
			m.keepDeletions = r.old[0] != c.pieces[r.key][0]
			r.new, err = w.merge(ctx, m)
		}
		return err
	})
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.current.replace(plan)
	}
	return err
}

// catchUp waits for compaction if it is far behind, as when changes outrun it or no process lives long enough for it.
// It fails if stored pieces are damaged, since no checkpoint that builds on them could be restored.
func (s *Store) catchUp(ctx context.Context) error {
	if !s.compaction.foundDamage() && !s.overdue() {
		return nil
	}
	if s.startCompaction(); s.compaction == nil {
		return nil
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-s.compaction.done:
	}
	if s.compaction.foundDamage() {
		return s.compaction.err
	}
	return nil
}

func (s *Store) overdue() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, pieces := range s.current.pieces {
		if s.limits.overdue(pieces[:firstStaged(pieces)]) {
			return true
		}
	}
	return false
}
