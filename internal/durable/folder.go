package durable

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

const (
	lockName         = "lock"
	unfinishedSuffix = ".unfinished"
)

// Folder is the storage.Storage in a local folder.
type Folder struct {
	Disk Disk
	Path string
}

func (f Folder) String() string { return f.Path }

// Lock makes the folder if need be, locks it, and removes the files that a crash left unfinished.
func (f Folder) Lock(ctx context.Context) (unlock func() error, err error) {
	if err := MakeFolder(f.Disk, f.Path); err != nil {
		return nil, err
	}
	lock, err := f.Disk.Lock(filepath.Join(f.Path, lockName))
	if err != nil {
		return nil, err
	}
	names, err := f.Disk.Names(f.Path)
	if err == nil {
		// Remove also syncs the folder, so what the last holder had no time to sync cannot vanish after it has been read.
		err = f.remove(ctx, slices.DeleteFunc(names, func(name string) bool { return !isUnfinished(name) }))
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock.Close, nil
}

func isUnfinished(name string) bool {
	return strings.HasPrefix(name, ".") && strings.HasSuffix(name, unfinishedSuffix)
}

// List returns the names in the folder, but for those that only Folder uses.
func (f Folder) List(context.Context) ([]string, error) {
	names, err := f.Disk.Names(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == lockName || isUnfinished(name) }), err
}

// Read opens part of a file.
func (f Folder) Read(_ context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	if err := checkNames(name); err != nil {
		return nil, err
	}
	file, err := f.Disk.Open(filepath.Join(f.Path, name))
	if err != nil {
		return nil, err
	}
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if length < 0 {
		return file, nil
	}
	return struct {
		io.Reader
		io.Closer
	}{io.LimitReader(file, length), file}, nil
}

// Write fills and syncs a hidden file, renames it, and syncs the folder.
func (f Folder) Write(ctx context.Context, name string, fill func(io.Writer) error) error {
	if err := errors.Join(ctx.Err(), checkNames(name)); err != nil {
		return err
	}
	hidden := filepath.Join(f.Path, "."+name+unfinishedSuffix)
	file, err := f.Disk.Create(hidden)
	if err != nil {
		return err
	}
	if err = fill(file); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = f.Disk.Rename(hidden, filepath.Join(f.Path, name))
	}
	if err != nil {
		return errors.Join(err, f.Disk.Remove(hidden))
	}
	return f.Disk.SyncFolder(f.Path)
}

// Remove deletes files, and syncs the folder once.
func (f Folder) Remove(ctx context.Context, names ...string) error {
	if err := checkNames(names...); err != nil {
		return err
	}
	return f.remove(ctx, names)
}

func (f Folder) remove(ctx context.Context, names []string) error {
	for _, name := range names {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := f.Disk.Remove(filepath.Join(f.Path, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return f.Disk.SyncFolder(f.Path)
}

func checkNames(names ...string) error {
	for _, name := range names {
		if name == "" || name == lockName || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
			return fmt.Errorf("%q cannot be the name of a stored file", name)
		}
	}
	return nil
}
