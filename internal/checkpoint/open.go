package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/storage"
)

// Options are for [Open]. The zero value works.
type Options struct {
	// Wait makes Open wait for the lock until its context ends, where it would fail with [storage.ErrLocked].
	Wait bool
	// ReadOnly takes no lock and writes nothing. There must be a checkpoint or savepoint.
	ReadOnly bool
	// Retain is how many checkpoints are kept. The default of 2 leaves one to fall back to.
	Retain int
	// Logger is told of a fallback, and of trouble in the background.
	Logger *slog.Logger
}

const (
	defaultRetain = 2
	lockPause     = 100 * time.Millisecond
	// A reader without the lock tries again if the writer has removed what it was reading.
	mostReadAttempts = 10
)

// Open locks a storage, and finds and verifies its newest complete checkpoint. ctx bounds only the call.
// Damage matches [diag.ErrCorrupt], and an unknown format [diag.ErrIncompatible].
func Open(ctx context.Context, in storage.Storage, options Options) (*Store, error) {
	s := &Store{
		storage:  contained{in},
		readOnly: options.ReadOnly,
		retain:   cmp.Or(max(options.Retain, 0), defaultRetain),
		logger:   cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		limits:   defaultLimits(),
		pins:     map[string]int{},
		unlock:   func() error { return nil },
	}
	open := s.openToWrite
	if options.ReadOnly {
		open = s.openToRead
	} else if err := s.lock(ctx, options.Wait); err != nil {
		return nil, s.wrap(err)
	}
	if err := open(ctx); err != nil {
		return nil, s.wrap(errors.Join(err, s.unlock()))
	}
	s.id, s.current = s.newest().Store, s.newest().clone()
	s.lifetime, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	return s, nil
}

func (s *Store) lock(ctx context.Context, wait bool) error {
	for first := true; ; first = false {
		unlock, err := s.storage.Lock(ctx)
		if err == nil {
			s.unlock = unlock
			return nil
		}
		if !wait || !errors.Is(err, storage.ErrLocked) {
			return err
		}
		if first {
			s.logger.Info("waiting for the checkpoint storage to be free", "storage", s.storage.String())
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", err, context.Cause(ctx))
		case <-time.After(lockPause):
		}
	}
}

func (s *Store) openToRead(ctx context.Context) (err error) {
	var before []string
	for attempt := range mostReadAttempts {
		names, listErr := s.list(ctx)
		switch {
		case listErr != nil:
			return listErr
		case len(names) == 0:
			return errors.New("there is no checkpoint or savepoint")
		case attempt > 0 && slices.Equal(names, before):
			return err
		}
		if err = s.load(ctx, names); !errors.Is(err, diag.ErrCorrupt) {
			return err
		}
		before = names
	}
	return err
}

func (s *Store) openToWrite(ctx context.Context) error {
	names, err := s.list(ctx)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		s.retained = []*checkpoint{newCheckpoint(newToken(), 0, newContents())}
		return s.newest().write(ctx, s.storage)
	}
	if err := s.load(ctx, names); err != nil {
		return err
	}
	if s.newest().Savepoint {
		return diag.Errorf(diag.ErrInvalid, "it is a savepoint, which new checkpoints would destroy: keep them elsewhere, and restore from it")
	}
	return s.sweep(ctx)
}

// list returns the storage's files that are ours, newest first.
func (s *Store) list(ctx context.Context) ([]string, error) {
	names, err := s.storage.List(ctx)
	names = slices.DeleteFunc(names, func(name string) bool {
		kind, _ := parseName(name)
		return kind == ""
	})
	slices.SortFunc(names, func(a, b string) int {
		_, first := parseName(a)
		_, second := parseName(b)
		return cmp.Or(cmp.Compare(second, first), cmp.Compare(a, b))
	})
	return names, err
}

// load finds the newest sound checkpoint that the mark allows, and the older ones to retain.
func (s *Store) load(ctx context.Context, names []string) error {
	_, s.lastNumber = parseName(names[0])
	s.mark = ""
	var manifests []string
	for _, name := range names {
		switch kind, _ := parseName(name); {
		case kind == manifestFile:
			manifests = append(manifests, name)
		case kind == markFile && s.mark == "":
			s.mark = name
		}
	}
	_, marked := parseName(s.mark)
	var damage error
	for i, name := range manifests {
		if _, number := parseName(name); number < marked {
			break
		}
		c, err := s.readVerified(ctx, name)
		if errors.Is(err, diag.ErrCorrupt) {
			damage = cmp.Or(damage, err)
			continue
		} else if err != nil {
			return err
		}
		if damage != nil {
			s.logger.Warn("falling back to an older checkpoint", "storage", s.storage.String(), "checkpoint", c.Number, "error", damage)
		}
		return s.retainFrom(ctx, c, manifests[i+1:])
	}
	if s.mark == "" {
		return fmt.Errorf("no checkpoint is whole: %w", cmp.Or(damage, diag.Errorf(diag.ErrCorrupt, "there is data but no manifest")))
	}
	return fmt.Errorf("%w; no checkpoint before %d can be used, since its results have been published or confirmed",
		cmp.Or(damage, diag.Errorf(diag.ErrCorrupt, "checkpoint %d is missing", marked)), marked)
}

func (s *Store) readVerified(ctx context.Context, name string) (*checkpoint, error) {
	c, err := readCheckpoint(ctx, s.storage, name)
	if err != nil {
		return nil, err
	}
	for f := range c.files() {
		if err := f.verify(ctx, s.storage); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (s *Store) retainFrom(ctx context.Context, newest *checkpoint, older []string) error {
	s.retained = []*checkpoint{newest}
	for _, name := range older {
		if s.readOnly || len(s.retained) == s.retain {
			break
		}
		c, err := readCheckpoint(ctx, s.storage, name)
		if err == nil {
			s.retained = append(s.retained, c)
		} else if !errors.Is(err, diag.ErrCorrupt) {
			return err
		}
	}
	return nil
}
