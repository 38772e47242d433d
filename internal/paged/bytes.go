package paged

import "unsafe"

// BytesOf returns the memory that n values take, without what they point to.
func BytesOf[T any](n int) int { return n * int(unsafe.Sizeof(*new(T))) }

// SliceBytes returns the memory behind a slice, without what its elements point to.
func SliceBytes[T any](s []T) int { return BytesOf[T](cap(s)) }

// Bytes returns the memory of the array, without what its elements point to.
func (a *Array[T]) Bytes() int { return BytesOf[T](a.len) + SliceBytes(a.pages) }

// Bytes returns the memory that the free numbers take.
func (n *Numbers) Bytes() int { return SliceBytes(n.free) }
