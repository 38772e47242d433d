//go:build unix

package filesystem

import (
	"io/fs"
	"syscall"
)

// inodeOf returns what stays the same when a file is renamed, or zero.
func inodeOf(info fs.FileInfo) uint64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ino
	}
	return 0
}
