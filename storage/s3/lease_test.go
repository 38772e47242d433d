package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/storage"
)

// server holds objects in memory.
type server struct {
	mu                sync.Mutex
	data              map[string][]byte
	own               map[string]bool
	ignoresConditions bool
}

func newServer() *server { return &server{data: map[string][]byte{}, own: map[string]bool{}} }

func (s *server) names() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.data))
}

// link is one process's way to a server. around, if set, decides when and whether each request is made.
type link struct {
	*server
	around func(request func() error) error
}

func (l *link) do(request func() error) error {
	locked := func() error {
		l.mu.Lock()
		defer l.mu.Unlock()
		return request()
	}
	l.mu.Lock()
	around := l.around
	l.mu.Unlock()
	if around == nil {
		return locked()
	}
	return around(locked)
}

func (l *link) intercept(around func(request func() error) error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.around = around
}

func (l *link) etag(name string) string {
	if data, found := l.data[name]; found {
		return digest(data)
	}
	return ""
}

func (l *link) list(context.Context) ([]string, error) { return l.names(), nil }

func (l *link) get(_ context.Context, name string, _, _ int64) (body io.ReadCloser, etag string, err error) {
	err = l.do(func() error {
		if body, etag = io.NopCloser(bytes.NewReader(l.data[name])), l.etag(name); etag == "" {
			return fs.ErrNotExist
		}
		return nil
	})
	return body, etag, err
}

func (l *link) swap(_ context.Context, name, etag string, data []byte) (string, error) {
	return digest(data), l.do(func() error {
		if l.etag(name) != etag && !l.ignoresConditions {
			return errChanged
		}
		l.data[name] = data
		return nil
	})
}

func (l *link) upload(_ context.Context, name string, _ func(io.Writer) error) error {
	return l.do(func() error {
		l.data[name], l.own[name] = nil, true
		return nil
	})
}

func (l *link) uploaded(_ context.Context, name string) (own bool, err error) {
	err = l.do(func() error {
		own = l.own[name]
		return nil
	})
	return own, err
}

func (l *link) remove(_ context.Context, name string) error {
	return l.do(func() error {
		delete(l.data, name)
		return nil
	})
}

func (*link) rest() {}

func (s *server) process() (*folder, *link) {
	l := &link{server: s}
	return &folder{objects: l, term: defaultLease}, l
}

func lock(t *testing.T, s storage.Storage) (unlock func()) {
	t.Helper()
	release, err := s.Lock(t.Context())
	require.NoError(t, err)
	unlock = func() { require.NoError(t, release()) }
	t.Cleanup(unlock)
	return unlock
}

func write(t *testing.T, s storage.Storage, name string, data []byte) error {
	return s.Write(t.Context(), name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

func list(t *testing.T, s storage.Storage) []string {
	t.Helper()
	names, err := s.List(t.Context())
	require.NoError(t, err)
	return slices.Sorted(slices.Values(names))
}

var errCut = errors.New("the connection is cut")

func TestALiveHolderKeepsTheLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer()
		first, _ := s.process()
		second, _ := s.process()
		unlock := lock(t, first)
		for range 20 {
			_, err := second.Lock(t.Context())
			require.ErrorIs(t, err, storage.ErrLocked)
		}
		require.ErrorIs(t, write(t, second, "a", nil), errNotLocked)
		unlock()
		require.ErrorIs(t, first.Remove(t.Context(), "a"), errNotLocked)
		start := time.Now()
		lock(t, second)
		assert.Zero(t, time.Since(start))
	})
}

// The holder stalls before each of its requests in turn, for so long that another takes over.
func TestAPausedHolderChangesNothing(t *testing.T) {
	for stallAt, want := range [][]string{{"a"}, {"a"}, {"a", "b"}, {"b"}} {
		synctest.Test(t, func(t *testing.T) {
			s := newServer()
			first, connection := s.process()
			l, err := acquire(t.Context(), connection, defaultLease) // and never renewed
			require.NoError(t, err)
			first.lease.Store(l)
			require.NoError(t, write(t, first, "a", nil))

			second, _ := s.process()
			requests := 0
			connection.intercept(func(request func() error) error {
				if requests++; requests == stallAt+1 {
					start := time.Now()
					lock(t, second)
					assert.Equal(t, defaultLease, time.Since(start))
					assert.Equal(t, want, list(t, second))
				}
				return request()
			})
			err = errors.Join(write(t, first, "b", nil), first.Remove(t.Context(), "a"), write(t, first, "c", nil))
			require.ErrorIs(t, err, storage.ErrLocked)
			require.NoError(t, l.release(t.Context()))

			reader, _ := s.process()
			assert.Equal(t, want, list(t, reader))
			assert.Subset(t, s.names(), want)
			require.NoError(t, write(t, second, "d", nil))
		})
	}
}

func TestALostAnswerIsNotALostLock(t *testing.T) {
	for failAt := 1; failAt <= 4; failAt++ {
		for _, answer := range []error{errCut, errChanged} { // the second is what the client's own retry gets
			synctest.Test(t, func(t *testing.T) {
				s := newServer()
				f, connection := s.process()
				unlock := lock(t, f)
				require.NoError(t, write(t, f, "old", nil))
				requests := 0
				connection.intercept(func(request func() error) error {
					err := request()
					if requests++; requests == failAt {
						return answer
					}
					return err
				})
				want := []string{"last"}
				if write(t, f, "new", nil) == nil {
					want = append(want, "new")
				}
				if f.Remove(t.Context(), "old") != nil {
					require.NoError(t, f.Remove(t.Context(), list(t, f)[len(want)-1:]...))
				}
				require.NoError(t, write(t, f, "last", nil))
				unlock()
				where := fmt.Sprint(failAt, answer)
				assert.Equal(t, want, list(t, f), where)
				assert.Equal(t, want, slices.DeleteFunc(s.names(), isLock), where)
			})
		}
	}
}

func TestOnlyOwnStraysAreRemoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer()
		s.data["copied"], s.own["copied"], s.data[lockName] = nil, true, nil
		f, _ := s.process()
		assert.Equal(t, []string{"copied"}, list(t, f))
		lock(t, f)()
		s.data["stray"], s.own["stray"], s.data["foreign"] = nil, true, nil
		lock(t, f)
		require.NoError(t, f.Remove(t.Context()))
		assert.Equal(t, []string{"copied", "foreign"}, list(t, f))
		assert.Equal(t, []string{"copied", "foreign", lockName}, s.names())
	})
}

func TestAServerWithoutConditionsIsRefused(t *testing.T) {
	s := newServer()
	s.ignoresConditions = true
	f, _ := s.process()
	_, err := f.Lock(t.Context())
	require.ErrorContains(t, err, "the server ignores If-Match")
}
