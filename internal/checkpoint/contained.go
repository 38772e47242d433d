package checkpoint

import (
	"context"
	"io"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/storage"
)

// contained turns the panics of a storage, which may be the host's own, into errors.
type contained struct{ storage.Storage }

func contain[T any](call func() (T, error)) (value T, err error) {
	err = diag.Contain(func() error {
		value, err = call()
		return err
	})
	return value, err
}

func (c contained) Lock(ctx context.Context) (func() error, error) {
	unlock, err := contain(func() (func() error, error) { return c.Storage.Lock(ctx) })
	return func() error { return diag.Contain(unlock) }, err
}

func (c contained) List(ctx context.Context) ([]string, error) {
	return contain(func() ([]string, error) { return c.Storage.List(ctx) })
}

func (c contained) Read(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error) {
	file, err := contain(func() (io.ReadCloser, error) { return c.Storage.Read(ctx, name, offset, length) })
	return containedFile{file}, err
}

func (c contained) Write(ctx context.Context, name string, fill func(io.Writer) error) error {
	return diag.Contain(func() error { return c.Storage.Write(ctx, name, fill) })
}

func (c contained) Remove(ctx context.Context, names ...string) error {
	return diag.Contain(func() error { return c.Storage.Remove(ctx, names...) })
}

type containedFile struct{ file io.ReadCloser }

func (c containedFile) Read(p []byte) (int, error) {
	return contain(func() (int, error) { return c.file.Read(p) })
}

func (c containedFile) Close() error { return diag.Contain(c.file.Close) }
