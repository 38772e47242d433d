package checkpoint

import (
	"context"
	"io"

	"github.com/freshet-sql/freshet/internal/saved"
)

// Commit writes what is staged as the next checkpoint, and returns its number. If nothing has changed, it writes
// nothing and returns the number of the newest. A greater counter alone is no change: it is stored with the next one.
//
// After an error, what was staged stays staged. A crash may then still leave the failed checkpoint, whole, as the newest.
func (s *Store) Commit(ctx context.Context, counter int64) (number int64, err error) {
	err = s.write(ctx, func(ctx context.Context) error {
		s.mu.Lock()
		s.current.counter = max(s.current.counter, counter)
		changed := s.changed
		s.mu.Unlock()
		if changed {
			defer s.tidy()
			if err := s.commit(ctx); err != nil {
				s.mergeStaged(ctx)
				return err
			}
			s.startCompaction()
		}
		number = s.newest().Number
		return nil
	})
	return number, err
}

func (s *Store) commit(ctx context.Context) error {
	if err := s.catchUp(ctx); err != nil {
		return err
	}
	s.lastNumber++
	s.mu.Lock()
	next := newCheckpoint(s.id, s.lastNumber, s.current.clone())
	s.changed = false
	s.mu.Unlock()

	written, err := s.writeStaged(ctx, next)
	if err == nil {
		next.replace(written)
		err = next.write(ctx, s.storage)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.changed = true
		return err
	}
	s.current.replace(written)
	s.advance(next)
	return nil
}

// advance makes a checkpoint the newest. It needs both locks.
func (s *Store) advance(next *checkpoint) {
	s.retained = append([]*checkpoint{next}, s.retained[:min(len(s.retained), s.retain-1)]...)
}

// writeStaged puts all the staged pieces into one file.
func (s *Store) writeStaged(ctx context.Context, c *checkpoint) ([]replacement, error) {
	var staged []replacement
	for key, pieces := range c.operators() {
		if from := firstStaged(pieces); from < len(pieces) {
			staged = append(staged, replacement{key: key, old: pieces[from:]})
		}
	}
	if len(staged) == 0 {
		return nil, nil
	}
	return staged, writeData(ctx, s.storage, newName(dataFile, c.Number), func(w *dataWriter) (err error) {
		for i := 0; i < len(staged) && err == nil; i++ {
			r := &staged[i]
			if len(r.old) == len(c.pieces[r.key]) {
				r.new, err = w.merge(ctx, s.merge(r.old)) // so that an operator's first piece is compact
			} else {
				r.new, err = w.copy(ctx, s.storage, r.old)
			}
		}
		return err
	})
}

// mergeStaged keeps what is staged in proportion to the state while commits fail.
// It merges an operator's staged pieces each time that they have doubled.
func (s *Store) mergeStaged(ctx context.Context) {
	c, unpin := s.snapshot(func() contents { return s.current })
	defer unpin()
	var merged []replacement
	for key, pieces := range c.operators() {
		from := firstStaged(pieces)
		staged := pieces[from:]
		if size, _ := totals(staged); len(staged) < 2 || size < 2*staged[0].size {
			continue
		}
		m := s.merge(staged)
		m.older = pieces[:from]
		p, err := m.inMemory(ctx)
		if err != nil { // the older pieces cannot be read either
			m.older, m.keepDeletions = nil, true
			p, err = m.inMemory(s.lifetime)
		}
		if err == nil {
			merged = append(merged, replacement{key, staged, p})
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current.replace(merged)
}

func (m merge) inMemory(ctx context.Context) (*piece, error) {
	var delta saved.Delta
	err := m.run(ctx, func(entries []saved.Entry) error {
		for _, entry := range entries {
			delta.Add(entry)
		}
		return nil
	})
	return stagedPiece(&delta), err
}

// snapshot copies the contents that choose returns under mu, and pins their files.
func (s *Store) snapshot(choose func() contents) (_ contents, unpin func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := choose().clone()
	var names []string
	for f := range c.files() {
		names = append(names, f.Name)
	}
	return c, s.pin(names)
}

// Mark notes for good that the outside world is about to be told of the newest checkpoint,
// so that no older one is ever fallen back to. It writes nothing if that is noted already.
func (s *Store) Mark(ctx context.Context) error {
	return s.write(ctx, func(ctx context.Context) error {
		newest := s.newest().Number
		if _, marked := parseName(s.mark); marked == newest {
			return nil
		}
		// The name says it all, so no damage to the file can unsay it.
		name := newName(markFile, newest)
		if err := s.storage.Write(ctx, name, func(io.Writer) error { return nil }); err != nil {
			return err
		}
		s.mark = name
		return nil
	})
}
