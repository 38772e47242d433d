// Package storage is where an engine keeps its checkpoints and savepoints.
package storage

import (
	"context"
	"io"

	"github.com/freshet-sql/freshet/internal/durable"
)

// ErrLocked matches the error of [Storage.Lock] while someone else has the lock.
var ErrLocked = durable.ErrLocked

// Storage is a flat set of files that never change. Its methods may be called concurrently.
// Names have only lower-case letters, digits and hyphens, and none is written twice.
type Storage interface {
	// Lock makes the caller the only one who writes and removes, until it unlocks or its process dies.
	// It does not wait for a live holder. If a lock can be lost, then a Write or Remove
	// that has not taken effect by the time that another has the lock must fail, and have no effect.
	Lock(ctx context.Context) (unlock func() error, err error)
	// List returns the names of all files, in any order.
	List(ctx context.Context) ([]string, error)
	// Read returns up to length bytes of a file from an offset, or all the rest if length is negative.
	// Its error matches [io/fs.ErrNotExist] if there is no such file.
	Read(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error)
	// Write makes a file of what fill writes, and returns once that would outlast a power cut.
	// After an error or a crash the file is either whole or absent, and it is absent if fill failed.
	Write(ctx context.Context, name string, fill func(io.Writer) error) error
	// Remove deletes files for good. It is no error if one is absent.
	Remove(ctx context.Context, names ...string) error
	// String names the place for messages. It holds no secret.
	String() string
}

// Dir returns the storage in a local folder, which is made when it is first locked.
func Dir(path string) Storage { return durable.Folder{Disk: durable.OS{}, Path: path} }
