// Package paged provides an array that grows without copying what it holds.
package paged

import (
	"runtime"
	"unsafe"
)

const (
	pageShift = 12
	pageSize  = 1 << pageShift
	firstSize = 8
	// StaysCached is a size in bytes up to which warming an array costs more than it saves.
	StaysCached = 512 << 10
)

// Array is a sequence of Ts in fixed-size pages, so growing it never pauses for long.
// The zero Array is empty.
type Array[T any] struct {
	pages [][]T
	len   int
}

// Len returns how many elements are addressable.
func (a *Array[T]) Len() int { return a.len }

// At returns the address of an element. It is valid until the next [Array.Grow].
func (a *Array[T]) At(i int32) *T { return &a.pages[i>>pageShift][i&(pageSize-1)] }

// Warm brings some elements into the cache. In a loop this short, the processor waits for many of them at once.
// It skips those that are not addressable.
func (a *Array[T]) Warm(indexes []int32) {
	if BytesOf[T](a.len) <= StaysCached {
		return
	}
	var sum byte
	for _, i := range indexes {
		if uint(i) < uint(a.len) {
			sum += *(*byte)(unsafe.Pointer(a.At(i)))
		}
	}
	runtime.KeepAlive(sum)
}

// Clear makes every element zero.
func (a *Array[T]) Clear() {
	for _, page := range a.pages {
		clear(page)
	}
}

// Grow makes at least n elements addressable. New ones are zero.
func (a *Array[T]) Grow(n int) {
	if n > a.len {
		a.grow(n)
	}
}

func (a *Array[T]) grow(n int) {
	// The first page starts small and doubles, so that a query with few keys stays light.
	if a.len < pageSize {
		first := Make[T](min(max(n, 2*a.len, firstSize), pageSize))
		if a.len > 0 {
			copy(first, a.pages[0])
		}
		a.pages, a.len = [][]T{first}, len(first)
	}
	for a.len < n {
		a.pages = append(a.pages, Make[T](pageSize))
		a.len += pageSize
	}
}

// Make returns n zero elements, for a table that is read before it is written.
//
// Memory that is fresh from the system and is read first gets a shared page of zeros. The write that follows
// then faults again, and interrupts every other core to drop that mapping. Writing first spares both.
func Make[T any](n int) []T {
	elements := make([]T, n)
	clear(elements)
	return elements
}
