package vec

import (
	"encoding/binary"
	"unsafe"
)

// View returns b as a string without copying. The string is only as lasting as b's contents:
// one that goes into a batch must never be written again.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// ReadOnlyBytes returns s as bytes without copying. They must not be written.
func ReadOnlyBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// Uint64At reads a little-endian number from s.
func Uint64At(s string, at int) uint64 { return binary.LittleEndian.Uint64(ReadOnlyBytes(s)[at:]) }

// Uint32At reads a little-endian number from s.
func Uint32At(s string, at int) uint32 { return binary.LittleEndian.Uint32(ReadOnlyBytes(s)[at:]) }

// Arena makes many strings with few allocations. It never reuses memory: the garbage collector
// frees a block when its last string is gone, so the strings are as safe as any other.
// The zero Arena is ready to use.
type Arena struct {
	free      []byte // empty, with the rest of the current block as its capacity
	blockSize int
}

const (
	firstArenaBlock = 256
	lastArenaBlock  = 32 << 10
)

// Begin returns an empty buffer to append one string to, and then to pass to [Arena.Finish].
// Calling Begin again without Finish abandons the buffer.
func (a *Arena) Begin() []byte {
	if cap(a.free) <= a.blockSize/64 {
		a.nextBlock()
	}
	return a.free
}

// Finish turns the buffer from [Arena.Begin] into a string.
func (a *Arena) Finish(built []byte) string {
	if len(built) <= cap(a.free) {
		a.free = built[len(built):]
	} else if len(built) < lastArenaBlock/4 {
		// Append has moved the string out of the block, as it would move the next one like it.
		a.nextBlock()
	}
	return View(built)
}

// Copy returns a lasting copy of b.
func (a *Arena) Copy(b []byte) string { return a.Finish(append(a.Begin(), b...)) }

func (a *Arena) nextBlock() {
	a.blockSize = min(max(2*a.blockSize, firstArenaBlock), lastArenaBlock)
	a.free = make([]byte, 0, a.blockSize)
}
