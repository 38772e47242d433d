package s3

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/storage"
)

// One object is both the lock and the list of files. An uploaded object counts as a file only once it is on that
// list, and the list changes only by a conditional write. So a holder that has been paused for any length of time
// can neither add nor remove a file once another has taken over. No clocks are compared, and safety needs none.

const (
	lockName = "lock"
	// renewals is how often in a term the holder writes, and others look.
	renewals = 5
)

// record is the content of the lock object.
type record struct {
	// Holder is empty if the lock is free.
	Holder string        `json:"holder,omitempty"`
	Term   time.Duration `json:"term,omitempty"`
	// Turn rises with each write, so that the ETag changes.
	Turn  int64    `json:"turn"`
	Files []string `json:"files"`
}

// readRecord returns a Turn of zero if there is no record, as in a folder that was copied from a disk.
func readRecord(ctx context.Context, in objects) (r record, etag string, _ error) {
	body, etag, err := in.get(ctx, lockName, 0, -1)
	if errors.Is(err, fs.ErrNotExist) {
		return r, "", nil
	} else if err != nil {
		return r, "", err
	}
	data, err := io.ReadAll(body)
	if err = errors.Join(err, body.Close()); err != nil || len(data) == 0 {
		return r, etag, err
	}
	if err := json.Unmarshal(data, &r); err != nil {
		return r, "", diag.Errorf(diag.ErrCorrupt, "the object %s is malformed, and can be deleted once no process uses the storage: %w", lockName, err)
	}
	return r, etag, nil
}

// awaitFree returns the record once the lock is free or its holder has been silent for a term.
// It fails as soon as the holder shows a sign of life.
func awaitFree(ctx context.Context, in objects) (record, string, error) {
	first, etag, err := readRecord(ctx, in)
	if err != nil || first.Holder == "" {
		return first, etag, err
	}
	for range renewals {
		select {
		case <-ctx.Done():
			return record{}, "", fmt.Errorf("%w: %w", storage.ErrLocked, context.Cause(ctx))
		case <-time.After(first.Term / renewals):
		}
		switch now, newETag, err := readRecord(ctx, in); {
		case err != nil || now.Holder == "":
			return now, newETag, err
		case newETag != etag:
			return record{}, "", storage.ErrLocked
		}
	}
	return first, etag, nil
}

// lease is a hold on the lock.
type lease struct {
	objects objects

	mu     sync.Mutex // held over a write of the record
	record record     // with the files that are known to be listed
	etag   string
	lost   error
	// strays are objects that are not files, and are removed once the record is known not to list them.
	strays []string
}

func acquire(ctx context.Context, in objects, term time.Duration) (*lease, error) {
	before, etag, err := awaitFree(ctx, in)
	if err != nil {
		return nil, err
	}
	// Listing comes first: what is a stray when the lock changes hands can never become a file.
	names, err := in.list(ctx)
	if err != nil {
		return nil, err
	}
	l := &lease{objects: in, etag: etag, record: record{Holder: rand.Text(), Term: term, Turn: before.Turn}}
	for _, name := range slices.DeleteFunc(names, isLock) {
		stray := false
		if before.Turn > 0 && !slices.Contains(before.Files, name) {
			if stray, err = in.uploaded(ctx, name); errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return nil, err
			}
		}
		if stray {
			l.strays = append(l.strays, name)
		} else {
			l.record.Files = append(l.record.Files, name)
		}
	}
	if err := l.store(ctx, l.record); err != nil {
		return nil, err
	}
	if err := l.checkConditions(ctx); err != nil {
		return nil, errors.Join(err, l.release(ctx))
	}
	return l, nil
}

func isLock(name string) bool { return name == lockName }

// checkConditions refuses a server that would let two processes have the lock.
func (l *lease) checkConditions(ctx context.Context) error {
	data, err := json.Marshal(l.record)
	if err != nil {
		return err
	}
	for _, wrong := range [...]string{"", "00000000000000000000000000000000"} {
		if _, err := l.objects.swap(ctx, lockName, wrong, data); err == nil {
			return errors.New("the server ignores If-Match or If-None-Match on writes, which the lock needs")
		} else if !errors.Is(err, errChanged) {
			return err
		}
	}
	return nil
}

// store writes the next record. After an error it may have been written all the same, until the next one is.
func (l *lease) store(ctx context.Context, next record) (err error) {
	// A write whose answer was lost has changed the ETag too, so a refusal alone does not mean a new holder.
	for range mostAttempts {
		if l.lost != nil {
			break
		}
		l.record.Turn++
		next.Turn = l.record.Turn
		var data []byte
		if data, err = json.Marshal(next); err != nil {
			return err
		}
		var etag string
		if etag, err = l.objects.swap(ctx, lockName, l.etag, data); err == nil {
			l.record, l.etag = next, etag
			return nil
		} else if !errors.Is(err, errChanged) {
			return err
		}
		current, etag, err := readRecord(ctx, l.objects)
		switch {
		case err != nil:
			return err
		case current.Holder == l.record.Holder:
			l.etag = etag
		case etag != l.etag:
			l.lost = fmt.Errorf("the lock has been lost: %w", storage.ErrLocked)
		}
	}
	if l.lost != nil {
		return l.lost
	}
	return err
}

// change adds files to the list and takes others off.
func (l *lease) change(ctx context.Context, added, removed []string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := l.record
	next.Files = slices.DeleteFunc(slices.Concat(next.Files, added), func(name string) bool { return slices.Contains(removed, name) })
	return l.store(ctx, next)
}

// remove takes files off the list, and then deletes them along with any earlier strays.
func (l *lease) remove(ctx context.Context, names []string) error {
	l.mu.Lock()
	strays := l.strays
	l.strays = nil
	l.mu.Unlock()
	err := l.change(ctx, nil, names)
	if err == nil {
		strays = append(strays, names...)
	}
	for err == nil && len(strays) > 0 {
		if err = l.objects.remove(ctx, strays[0]); err == nil {
			strays = strays[1:]
		}
	}
	l.abandon(strays...)
	return err
}

// abandon notes objects that may exist, but are not files.
func (l *lease) abandon(names ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.strays = append(l.strays, names...)
}

func (l *lease) files() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.record.Files)
}

// renew shows signs of life until stop is closed or the lock is lost. A failure matters only once another takes over.
func (l *lease) renew(ctx context.Context, term time.Duration, stop <-chan struct{}) {
	ticker := time.NewTicker(term / renewals)
	defer ticker.Stop()
	for {
		select {
		case <-stop:
			return
		case <-ticker.C:
		}
		ctx, cancel := context.WithTimeout(ctx, term/2)
		err := l.change(ctx, nil, nil)
		if cancel(); errors.Is(err, storage.ErrLocked) {
			return
		}
	}
}

// release frees the lock, unless it is another's by now.
func (l *lease) release(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.store(ctx, record{Files: l.record.Files})
	if l.lost != nil {
		return nil
	}
	l.lost = errNotLocked
	return err
}
