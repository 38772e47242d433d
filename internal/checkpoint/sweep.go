package checkpoint

import (
	"context"
	"slices"
	"time"
)

// tidyTimeout bounds the cleaning up after a write, which goes on though the write was cancelled.
const tidyTimeout = 30 * time.Second

func fileNames(pieces []*piece) []string {
	var names []string
	for _, p := range pieces[:firstStaged(pieces)] {
		names = append(names, p.file.Name)
	}
	return names
}

// pin keeps files from being swept. It needs mu, and unpin takes it.
func (s *Store) pin(names []string) (unpin func()) {
	for _, name := range names {
		s.pins[name]++
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, name := range names {
			if s.pins[name]--; s.pins[name] == 0 {
				delete(s.pins, name)
			}
		}
	}
}

// sweep removes the files that nothing needs.
func (s *Store) sweep(ctx context.Context) error {
	names, err := s.list(ctx)
	if err != nil {
		return err
	}
	needed := s.needed()
	names = slices.DeleteFunc(names, func(name string) bool { return needed[name] })
	// A manifest whose write failed may be there all the same, and must go before its data does.
	var failed, rest []string
	for _, name := range names {
		if kind, number := parseName(name); kind == manifestFile && number > s.newest().Number {
			failed = append(failed, name)
		} else {
			rest = append(rest, name)
		}
	}
	for _, group := range [...][]string{failed, rest} {
		if len(group) > 0 {
			if err := s.storage.Remove(ctx, group...); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) needed() map[string]bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	needed := map[string]bool{s.mark: true}
	for name := range s.pins {
		needed[name] = true
	}
	for f := range s.current.files() {
		needed[f.Name] = true
	}
	for _, c := range s.retained {
		needed[c.name] = true
		for f := range c.files() {
			needed[f.Name] = true
		}
	}
	return needed
}

// tidy is a sweep whose failure harms nothing, since the next one makes up for it.
func (s *Store) tidy() {
	ctx, cancel := context.WithTimeout(s.lifetime, tidyTimeout)
	defer cancel()
	if err := s.sweep(ctx); err != nil && s.lifetime.Err() == nil {
		s.logger.Warn("cannot remove old checkpoint files", "storage", s.storage.String(), "error", err)
	}
}
