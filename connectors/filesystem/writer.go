package filesystem

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/durable"
	"github.com/freshet-sql/freshet/internal/vec"
)

// writer writes one query's files. A file goes through three states: open, finished, and published.
type writer struct {
	*sink
	// owner is the ID of a two-phase sink, whose files only a transaction shows. Otherwise it is empty.
	owner string
	// prefix starts each file's name. It sorts by time, so that a source replays changes in their order.
	prefix  string
	router  router
	closing chan struct{}
	clock   sync.WaitGroup

	mu       sync.Mutex // shared with the clock
	open     map[string]*part
	finished []*part
	folders  map[string]bool // all that were written to
	count    int
	spool    spool
	borrows  vec.Borrowing // as its encoders do
	err      error         // from the clock
}

func openWriter(s *sink, owner string) (*writer, error) {
	if info, err := os.Stat(s.path); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("cannot write to %s: it is a file, and a table is written as a folder of files", s.path)
	}
	if err := durable.MakeFolder(durable.OS{}, s.path); err != nil {
		return nil, err
	}
	started := strings.Replace(time.Now().UTC().Format("20060102T150405.000000"), ".", "", 1)
	prefix := "part-" + started + "-" + strings.ToLower(rand.Text()[:8]) + "-"
	if owner != "" {
		prefix += owner + "-"
	}
	w := &writer{
		sink: s, owner: owner, prefix: prefix, router: router{table: s.table},
		closing: make(chan struct{}), open: map[string]*part{}, folders: map[string]bool{},
	}
	w.clock.Go(w.rollByTime)
	return w, nil
}

func (w *writer) Write(batch connectors.Batch) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return w.err
	}
	for folder, rows := range w.router.split(vec.Handle(batch).Batch()) {
		p, err := w.partIn(folder)
		if err != nil {
			return err
		}
		if err := p.encoder.Write(connectors.Batch(vec.NewHandle(rows, w.storedFields))); err != nil {
			return fmt.Errorf("writing to %s: %w", folder, err)
		}
		if p.written = time.Now(); p.size >= w.writing.fileSize {
			if err := w.roll(p); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) Borrows() vec.Borrowing { return w.borrows }

func (w *writer) partIn(folder string) (*part, error) {
	if p := w.open[folder]; p != nil {
		return p, nil
	}
	p := &part{folder: folder, name: fmt.Sprint(w.prefix, w.count), owner: w.owner, spool: &w.spool, started: time.Now()}
	if w.writing.gzip {
		p.name += ".gz"
	}
	if err := p.create(); err != nil {
		return nil, err
	}
	p.encoder = w.newEncoder(p)
	w.borrows = vec.Borrows(p.encoder)
	w.open[folder], w.folders[folder] = p, true
	w.count++
	return p, nil
}

func (w *writer) rollByTime() {
	ticker := time.NewTicker(w.writing.check)
	defer ticker.Stop()
	for {
		select {
		case <-w.closing:
			return
		case now := <-ticker.C:
			w.mu.Lock()
			for _, p := range w.open {
				if w.err == nil && (now.Sub(p.started) >= w.writing.rollover || now.Sub(p.written) >= w.writing.inactivity) {
					w.err = w.roll(p)
				}
			}
			w.mu.Unlock()
		}
	}
}

// roll ends a file and shows it, unless it is to wait for a checkpoint or for the end of an INSERT OVERWRITE.
func (w *writer) roll(p *part) error {
	if err := w.finish(p); err != nil || w.Overwrite || w.owner != "" {
		return err
	}
	return w.publish()
}

func (w *writer) finish(p *part) error {
	delete(w.open, p.folder)
	w.finished = append(w.finished, p)
	return p.finish()
}

func (w *writer) finishAll() error {
	if w.err != nil {
		return w.err
	}
	for _, p := range w.open {
		if err := w.finish(p); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) publish() error {
	var shown []string
	for ; len(w.finished) > 0; w.finished = w.finished[1:] {
		if err := w.finished[0].publish(); err != nil {
			return err
		}
		shown = append(shown, w.finished[0].path())
	}
	return w.syncNames(shown)
}

// Flush has nothing to send: no one can see a file before it is whole.
func (w *writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

func (w *writer) Commit() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.finishAll(); err != nil {
		return err
	}
	// The old files go only once the new ones are in place, so that a crash loses neither.
	old, err := w.overwritten()
	if err == nil {
		err = w.publish()
	}
	for i := 0; err == nil && i < len(old); i++ {
		err = os.Remove(old[i])
	}
	for folder := range w.folders {
		if err == nil && w.writing.successFile != "" {
			err = os.WriteFile(filepath.Join(folder, w.writing.successFile), nil, 0o666)
		}
	}
	return err
}

// overwritten lists the files that an INSERT OVERWRITE replaces. It does not follow links out of the table.
func (w *writer) overwritten() (old []string, err error) {
	if !w.Overwrite {
		return nil, nil
	}
	folders := []string{w.replaced}
	if w.replaced == "" {
		folders = slices.Collect(maps.Keys(w.folders))
	}
	for _, folder := range folders {
		err := fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || path == ".":
				return err
			case isHidden(entry.Name()) && entry.IsDir():
				return fs.SkipDir
			case !isHidden(entry.Name()) && !entry.IsDir() && !strings.HasPrefix(entry.Name(), w.prefix):
				old = append(old, filepath.Join(folder, path))
			}
			return nil
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return old, nil
}

func (w *writer) Close() (err error) {
	close(w.closing)
	w.clock.Wait()
	w.spool.stored.Wait()
	for _, p := range slices.AppendSeq(w.finished, maps.Values(w.open)) {
		err = errors.Join(err, p.discard())
	}
	return err
}
