// Package racebuild tells tests whether they run under the race detector, which is slow and takes more memory.
package racebuild
