package checkpoint

import (
	"context"
	"errors"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/storage"
)

// Export writes the newest checkpoint, compacted, as a savepoint in an empty storage. Commits may go on meanwhile.
// The operators that skip chooses stay listed, but have no entries. skip may be nil.
func (s *Store) Export(ctx context.Context, to storage.Storage, skip func(Name, Operator) bool) (err error) {
	c, unpin := s.snapshot(func() contents { return s.newest().contents })
	defer unpin()
	for name, owner := range c.owners {
		for _, operator := range owner.Operators {
			if skip != nil && skip(name, operator) {
				delete(c.pieces, operatorKey{name, operator.Shape.ID})
			}
		}
	}
	c.imported = ""
	savepoint := newCheckpoint(newToken(), 1, c)
	savepoint.Savepoint = true

	to = contained{to}
	defer func() { err = inStorage(to, err) }()
	unlock, err := to.Lock(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	if names, err := to.List(ctx); err != nil {
		return err
	} else if len(names) > 0 {
		return diag.Errorf(diag.ErrInvalid, "a savepoint needs an empty place, but this holds %s", diag.Quote(names[0]))
	}
	data := newName(dataFile, savepoint.Number)
	if err = s.copyTo(ctx, to, data, savepoint); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
		defer cancel()
		return errors.Join(err, to.Remove(ctx, savepoint.name, data))
	}
	return nil
}

// copyTo moves a checkpoint's pieces from this store into one new file of another storage, and writes its manifest there.
func (s *Store) copyTo(ctx context.Context, to storage.Storage, data string, c *checkpoint) error {
	var copies []replacement
	for key, pieces := range c.operators() {
		copies = append(copies, replacement{key: key, old: pieces})
	}
	if len(copies) > 0 {
		err := writeData(ctx, to, data, func(w *dataWriter) (err error) {
			for i := 0; i < len(copies) && err == nil; i++ {
				copies[i].new, err = w.merge(ctx, s.merge(copies[i].old))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	c.replace(copies)
	return c.write(ctx, to)
}

// Import makes the newest checkpoint of another store the next of this one, in place of all that this holds
// or has staged. The ID stays, and the counter does not fall. After an error nothing has changed.
func (s *Store) Import(ctx context.Context, from *Store) error {
	var origin string
	c, unpin := from.snapshot(func() contents {
		origin = from.newest().name
		return from.newest().contents
	})
	defer unpin()
	return s.write(ctx, func(ctx context.Context) error {
		defer s.tidy()
		c.counter, c.imported = max(c.counter, s.Counter()), origin
		s.lastNumber++
		next := newCheckpoint(s.id, s.lastNumber, c)
		if err := from.copyTo(ctx, s.storage, newName(dataFile, next.Number), next); err != nil {
			return err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.current, s.changed = next.clone(), false
		s.advance(next)
		return nil
	})
}

// Imported reports whether the last [Store.Import] was of the same savepoint, wherever that has been moved since.
func (s *Store) Imported(from *Store) bool {
	from.mu.Lock()
	origin := from.newest().name
	from.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current.imported == origin
}
