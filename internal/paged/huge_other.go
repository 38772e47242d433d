//go:build !linux

package paged

func preferHugePages[T any]([]T) {}
