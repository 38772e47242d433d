package paged

import (
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// heapStep is the aligned unit by which Go's heap grows, and a multiple of the usual huge page.
const heapStep = 4 << 20

// preferHugePages asks for huge pages around a block of a large store, before it is first touched. Where Linux gives
// them only on request, that spares 511 of each 512 page faults, and most misses in the translation of addresses.
// A block is smaller than a huge page, so the advice covers the whole steps of the heap that it lies in.
func preferHugePages[T any](block []T) {
	if strings.Contains(os.Getenv("GODEBUG"), "disablethp=1") {
		return
	}
	start := uintptr(unsafe.Pointer(unsafe.SliceData(block)))
	first, last := start&^(heapStep-1), (start+uintptr(SliceBytes(block))-1)|(heapStep-1)
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, first, last+1-first, unix.MADV_HUGEPAGE) // it is only advice
}
