// Package durable writes local files so that they outlast a crash or a power cut.
package durable

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrLocked is for a lock that someone else has.
var ErrLocked = errors.New("in use by another process or engine")

// Disk is what a [Folder] needs of a file system. Tests put one in its place that fails, and forgets what was not synced.
type Disk interface {
	Mkdir(path string) error
	Names(folder string) ([]string, error)
	Create(path string) (File, error)
	Open(path string) (io.ReadSeekCloser, error)
	Rename(from, to string) error
	Remove(path string) error
	// SyncFolder makes the changes to a folder's names last.
	SyncFolder(path string) error
	// Lock takes a lock that ends with Close or with the process.
	Lock(path string) (io.Closer, error)
}

// File is a file being written.
type File interface {
	io.WriteCloser
	Sync() error
}

// MakeFolder makes a folder and its parents if they are missing, and makes that last.
func MakeFolder(disk Disk, path string) error {
	path = filepath.Clean(path)
	parent := filepath.Dir(path)
	err := disk.Mkdir(path)
	if errors.Is(err, fs.ErrNotExist) && parent != path {
		if err = MakeFolder(disk, parent); err == nil {
			err = disk.Mkdir(path)
		}
	}
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil
	case err != nil:
		return err
	}
	return disk.SyncFolder(parent)
}

// OS is the operating system's [Disk].
type OS struct{}

// Mkdir implements [Disk].
func (OS) Mkdir(path string) error { return os.Mkdir(path, 0o777) }

// Names implements [Disk].
func (OS) Names(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// Create implements [Disk].
func (OS) Create(path string) (File, error) { return os.Create(path) }

// Open implements [Disk].
func (OS) Open(path string) (io.ReadSeekCloser, error) { return os.Open(path) }

// Remove implements [Disk].
func (OS) Remove(path string) error { return os.Remove(path) }

// Lock implements [Disk]. The lock belongs to the open file, so it also keeps out the rest of this process.
func (OS) Lock(path string) (io.Closer, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	if err := lock(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return heldLock{file}, nil
}

type heldLock struct{ file *os.File }

// Close unlocks first, since a child process that is just being started has the file open too.
func (l heldLock) Close() error { return errors.Join(unlock(l.file), l.file.Close()) }
