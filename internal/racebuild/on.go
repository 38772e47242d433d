//go:build race

package racebuild

// On reports whether the race detector is built in.
const On = true
