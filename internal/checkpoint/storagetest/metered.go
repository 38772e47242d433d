// Package storagetest watches what is written to a storage.
package storagetest

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/freshet-sql/freshet/storage"
)

// Metered is a storage that counts the bytes written to it.
type Metered struct {
	storage.Storage
	// Skips, if not nil, picks the files that do not count.
	Skips   func(name string) bool
	Written atomic.Int64
}

// Write implements [storage.Storage].
func (m *Metered) Write(ctx context.Context, name string, fill func(io.Writer) error) error {
	if m.Skips != nil && m.Skips(name) {
		return m.Storage.Write(ctx, name, fill)
	}
	return m.Storage.Write(ctx, name, func(w io.Writer) error { return fill(meter{w, &m.Written}) })
}

type meter struct {
	io.Writer
	written *atomic.Int64
}

func (m meter) Write(b []byte) (int, error) {
	m.written.Add(int64(len(b)))
	return m.Writer.Write(b)
}
