package storage_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/storage"
)

func text(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
}

func TestDir(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "new", "folder")
	dir := storage.Dir(path)
	unlock, err := dir.Lock(ctx)
	require.NoError(t, err)
	defer func() { require.NoError(t, unlock()) }()
	_, err = storage.Dir(path).Lock(ctx)
	require.ErrorIs(t, err, storage.ErrLocked)

	require.NoError(t, errors.Join(dir.Write(ctx, "a-1", text("abcdef")), dir.Write(ctx, "b", text(""))))
	require.ErrorIs(t, dir.Write(ctx, "failed", func(io.Writer) error { return io.ErrShortWrite }), io.ErrShortWrite)
	for span, want := range map[[2]int64]string{{0, -1}: "abcdef", {2, 3}: "cde", {4, 9}: "ef", {9, 1}: ""} {
		r, err := dir.Read(ctx, "a-1", span[0], span[1])
		require.NoError(t, err)
		got, err := io.ReadAll(r)
		require.NoError(t, errors.Join(err, r.Close()))
		assert.Equal(t, want, string(got))
	}
	require.NoError(t, dir.Remove(ctx, "b", "absent"))
	_, err = dir.Read(ctx, "b", 0, -1)
	require.ErrorIs(t, err, fs.ErrNotExist)
	names, err := dir.List(ctx)
	require.NoError(t, err)
	assert.Equal(t, []string{"a-1"}, names)
	entries, err := os.ReadDir(path)
	require.NoError(t, err)
	assert.Len(t, entries, 2, "the file and the lock")

	for _, name := range []string{"", "lock", "../a", "a/b"} {
		require.ErrorContains(t, dir.Write(ctx, name, text("")), "cannot be the name")
		require.ErrorContains(t, dir.Remove(ctx, name), "cannot be the name")
	}
}
