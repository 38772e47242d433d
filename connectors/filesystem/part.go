package filesystem

import (
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/durable"
	"github.com/freshet-sql/freshet/internal/vec"
)

// part is a file that is being written. Until it is whole it has a hidden name, which sources skip.
// It holds no descriptor between writes, so a sink can have any number of partitions in progress.
type part struct {
	folder, name string
	// owner is the ID of a two-phase sink, or empty.
	owner            string
	encoder          connectors.Encoder
	spool            *spool
	buffer           []byte
	size             int64
	started, written time.Time
}

// leastWrite is how many bytes are worth opening the file for.
const leastWrite = 32 << 10

// The states in which a file is hidden.
const (
	inProgress = "inprogress"
	// held is for a file that a checkpoint has committed, and that waits for the end of its INSERT OVERWRITE.
	held = "held"
)

func hiddenSuffix(owner, state string) string {
	if owner == "" {
		return "." + state
	}
	return "." + owner + "." + state
}

// hide returns where a file lies while it is hidden.
func hide(path, owner, state string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+hiddenSuffix(owner, state))
}

func (p *part) path() string { return filepath.Join(p.folder, p.name) }

func (p *part) hiddenPath() string { return hide(p.path(), p.owner, inProgress) }

func (p *part) create() error {
	if err := os.MkdirAll(p.folder, 0o777); err != nil {
		return err
	}
	return withFile(p.hiddenPath(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, func(*os.File) error { return nil })
}

func (p *part) Write(data []byte) (int, error) {
	p.size += int64(len(data))
	if len(p.buffer)+len(data) < leastWrite {
		p.buffer = append(p.buffer, data...)
		return len(data), nil
	}
	if err := p.store(data); err != nil {
		return 0, err
	}
	return len(data), nil
}

// store spools the buffer and then data.
func (p *part) store(data []byte) error {
	buffered, path := p.buffer, p.hiddenPath()
	p.buffer = p.buffer[:0]
	return cmp.Or(p.spool.add(path, buffered), p.spool.add(path, data))
}

// finish completes the file and makes it last, still under its hidden name.
func (p *part) finish() error {
	if err := p.encoder.Close(); err != nil {
		return err
	}
	if err := cmp.Or(p.store(nil), p.spool.drain()); err != nil {
		return err
	}
	p.encoder, p.buffer = nil, nil
	return withFile(p.hiddenPath(), os.O_WRONLY, (*os.File).Sync)
}

func (p *part) publish() error { return durable.OS{}.Rename(p.hiddenPath(), p.path()) }

func (p *part) discard() error { return remove(p.hiddenPath()) }

// remove deletes a file if it is there.
func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func withFile(path string, flags int, use func(*os.File) error) error {
	f, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return err
	}
	err = use(f)
	return cmp.Or(err, f.Close())
}

// syncNames makes the names of some of the table's files last, and those of the partitions above them, which may be new too.
func (t *table) syncNames(paths []string) error {
	folders := map[string]bool{}
	for _, path := range paths {
		for level := 0; level <= len(t.PartitionKeys) && path != filepath.Clean(t.path); level++ {
			path = filepath.Dir(path)
			folders[path] = true
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		if err := (durable.OS{}).SyncFolder(folder); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) newEncoder(w io.Writer) connectors.Encoder {
	if !t.writing.gzip {
		return t.codec.NewEncoder(w)
	}
	compressor := gzip.NewWriter(w)
	return gzipEncoder{t.codec.NewEncoder(compressor), compressor}
}

type gzipEncoder struct {
	connectors.Encoder
	compressor *gzip.Writer
}

func (e gzipEncoder) Borrows() vec.Borrowing { return vec.Borrows(e.Encoder) }

func (e gzipEncoder) Close() error { return errors.Join(e.Encoder.Close(), e.compressor.Close()) }
