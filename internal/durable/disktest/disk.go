// Package disktest is a disk in memory that fails on demand, and that forgets what was not synced.
package disktest

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/freshet-sql/freshet/internal/durable"
)

// Disk is a [durable.Disk] with one folder.
type Disk struct {
	mu     sync.Mutex
	names  map[string]*file
	synced map[string]*file
	locked bool
	fault  func(operation, name string) error
}

type file struct {
	data   []byte
	synced int
}

// New returns an empty disk.
func New() *Disk { return &Disk{names: map[string]*file{}, synced: map[string]*file{}} }

// Inject has fault asked before each create, write, sync, close, rename, remove and sync-folder.
// If it returns an error, the operation fails with that, and a write is half done.
func (d *Disk) Inject(fault func(operation, name string) error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.fault = fault
}

func (d *Disk) do(operation, path string, work func(name string) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.fault != nil {
		if err := d.fault(operation, filepath.Base(path)); err != nil {
			return err
		}
	}
	return work(filepath.Base(path))
}

// Crashes returns every disk that a power cut now could leave. Each name that has changed since the folder
// was synced has or has not, and the data that was not synced is either all there or all lost.
func (d *Disk) Crashes() []*Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	all := maps.Clone(d.names)
	maps.Copy(all, d.synced)
	names := slices.Sorted(maps.Keys(all))
	unsure := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return d.names[name] == d.synced[name] })
	var disks []*Disk
	for choice := range 2 << len(unsure) {
		after := New()
		for _, name := range names {
			f := d.synced[name]
			if i := slices.Index(unsure, name); i >= 0 && choice&(2<<i) != 0 {
				f = d.names[name]
			}
			if f == nil {
				continue
			}
			data := f.data[:f.synced]
			if choice&1 != 0 {
				data = f.data
			}
			after.names[name] = &file{slices.Clip(data), len(data)}
		}
		after.synced = maps.Clone(after.names)
		disks = append(disks, after)
	}
	return disks
}

// Size returns the bytes in all files.
func (d *Disk) Size() (size int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, f := range d.names {
		size += int64(len(f.data))
	}
	return size
}

// Mkdir implements [durable.Disk].
func (d *Disk) Mkdir(string) error { return fs.ErrExist }

// Names implements [durable.Disk].
func (d *Disk) Names(string) ([]string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Sorted(maps.Keys(d.names)), nil
}

// Create implements [durable.Disk].
func (d *Disk) Create(path string) (durable.File, error) {
	w := writer{d, path, new(file)}
	return w, d.do("create", path, func(name string) error {
		d.names[name] = w.file
		return nil
	})
}

// Open implements [durable.Disk].
func (d *Disk) Open(path string) (io.ReadSeekCloser, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f := d.names[filepath.Base(path)]
	if f == nil {
		return nil, fs.ErrNotExist
	}
	return reader{bytes.NewReader(f.data)}, nil
}

// Rename implements [durable.Disk].
func (d *Disk) Rename(from, to string) error {
	return d.do("rename", from, func(name string) error {
		d.names[filepath.Base(to)] = d.names[name]
		delete(d.names, name)
		return nil
	})
}

// Remove implements [durable.Disk].
func (d *Disk) Remove(path string) error {
	return d.do("remove", path, func(name string) error {
		delete(d.names, name)
		return nil
	})
}

// SyncFolder implements [durable.Disk].
func (d *Disk) SyncFolder(path string) error {
	return d.do("sync-folder", path, func(string) error {
		d.synced = maps.Clone(d.names)
		return nil
	})
}

// Lock implements [durable.Disk].
func (d *Disk) Lock(string) (io.Closer, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.locked {
		return nil, durable.ErrLocked
	}
	d.locked = true
	return lock{d}, nil
}

type lock struct{ disk *Disk }

func (l lock) Close() error {
	l.disk.mu.Lock()
	defer l.disk.mu.Unlock()
	l.disk.locked = false
	return nil
}

type reader struct{ *bytes.Reader }

func (reader) Close() error { return nil }

type writer struct {
	disk *Disk
	path string
	file *file
}

func (w writer) Write(b []byte) (int, error) {
	half := len(b) / 2
	w.disk.mu.Lock()
	w.file.data = append(w.file.data, b[:half]...)
	w.disk.mu.Unlock()
	err := w.disk.do("write", w.path, func(string) error {
		w.file.data = append(w.file.data, b[half:]...)
		return nil
	})
	if err != nil {
		return half, err
	}
	return len(b), nil
}

func (w writer) Sync() error {
	return w.disk.do("sync", w.path, func(string) error {
		w.file.synced = len(w.file.data)
		return nil
	})
}

func (w writer) Close() error { return w.disk.do("close", w.path, func(string) error { return nil }) }
