package filesystem

import (
	"os"
	"slices"
	"sync"
)

// spool appends to files behind its caller's back, so that the next rows are encoded while the system takes the last.
// After an error it writes nothing more, and each call that would write returns that error.
type spool struct {
	filling, storing load
	stored           sync.WaitGroup
	err              error // belongs to the storing goroutine while there is one
}

// load is stretches of bytes for files that exist, in order.
type load struct {
	bytes     []byte
	stretches []stretch
}

type stretch struct {
	path string
	size int
}

const (
	// fullLoad is how many bytes are worth a goroutine.
	fullLoad = 1 << 20
	// leastWriteBack is how many are worth sending to the disk by themselves.
	leastWriteBack = fullLoad / 2
	// mostAtOnce bounds a write, since Linux caches a longer one in contiguous memory, which can be slow to come by.
	mostAtOnce = 64 << 10
)

// add copies bytes that are to be appended to a file.
func (s *spool) add(path string, data []byte) error {
	l := &s.filling
	if last := len(l.stretches) - 1; last < 0 || l.stretches[last].path != path {
		l.stretches = append(l.stretches, stretch{path: path})
	}
	l.stretches[len(l.stretches)-1].size += len(data)
	if l.bytes = append(l.bytes, data...); len(l.bytes) < fullLoad {
		return nil
	}
	if err := s.wait(); err != nil {
		return err
	}
	s.filling, s.storing = s.storing, s.filling
	s.stored.Go(func() { s.err = s.storing.store() })
	return nil
}

// drain returns when the files have all that was added.
func (s *spool) drain() error {
	if s.wait() == nil {
		s.err = s.filling.store()
	}
	return s.err
}

func (s *spool) wait() error {
	s.stored.Wait()
	return s.err
}

// store appends the load to its files, and empties it.
func (l *load) store() error {
	rest := l.bytes
	for _, next := range l.stretches {
		if err := extend(next.path, rest[:next.size]); err != nil {
			return err
		}
		rest = rest[next.size:]
	}
	l.bytes, l.stretches = l.bytes[:0], l.stretches[:0]
	return nil
}

func extend(path string, data []byte) error {
	return withFile(path, os.O_WRONLY|os.O_APPEND, func(f *os.File) error {
		for piece := range slices.Chunk(data, mostAtOnce) {
			if _, err := f.Write(piece); err != nil {
				return err
			}
		}
		if len(data) >= leastWriteBack {
			startWriteBack(f)
		}
		return nil
	})
}
