package filesystem

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteBack sends a file's new bytes on their way to the disk, which leaves its Sync little to wait for.
// If they do not get there, that Sync says so.
func startWriteBack(f *os.File) {
	_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
