//go:build !unix

package filesystem

import "io/fs"

// inodeOf returns the same for every file, so that a renamed one is known by its content alone.
func inodeOf(fs.FileInfo) uint64 { return 1 }
