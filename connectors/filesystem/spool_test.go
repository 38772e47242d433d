package filesystem

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSpoolKeepsEachFilesBytesInOrder(t *testing.T) {
	r, folder, want := rand.New(rand.NewPCG(1, 1)), t.TempDir(), map[string][]byte{}
	paths := []string{filepath.Join(folder, "a"), filepath.Join(folder, "b"), filepath.Join(folder, "c")}
	for _, path := range paths {
		require.NoError(t, os.WriteFile(path, nil, 0o666))
	}
	var s spool
	for i := range 40 {
		path, data := paths[r.IntN(len(paths))], bytes.Repeat([]byte{byte(i)}, r.IntN(fullLoad/4))
		require.NoError(t, s.add(path, data))
		want[path] = append(want[path], data...)
		clear(data)
	}
	require.NoError(t, s.drain())
	for _, path := range paths {
		got, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.True(t, bytes.Equal(want[path], got), path)
	}
}

func TestSpoolWritesNothingAfterAGap(t *testing.T) {
	path := filepath.Join(t.TempDir(), "part")
	var s spool
	require.NoError(t, s.add(path, make([]byte, fullLoad)))
	require.ErrorIs(t, s.wait(), fs.ErrNotExist)

	require.NoError(t, os.WriteFile(path, nil, 0o666))
	require.ErrorIs(t, s.add(path, make([]byte, fullLoad)), fs.ErrNotExist)
	require.ErrorIs(t, s.drain(), fs.ErrNotExist)
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Empty(t, got)
}
