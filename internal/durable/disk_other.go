//go:build (!unix && !windows) || aix

package durable

import (
	"errors"
	"fmt"
	"os"
	"runtime"
)

var errNoLocks = fmt.Errorf("locking a file on %s: %w", runtime.GOOS, errors.ErrUnsupported)

// Rename implements [Disk].
func (OS) Rename(from, to string) error { return os.Rename(from, to) }

// SyncFolder implements [Disk]. This system has no such call.
func (OS) SyncFolder(string) error { return nil }

func lock(*os.File) error   { return errNoLocks }
func unlock(*os.File) error { return errNoLocks }
