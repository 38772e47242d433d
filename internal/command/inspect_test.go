package command_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/checkpoint"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/storage"
)

func TestInspect(t *testing.T) {
	t.Chdir(t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		store, err := checkpoint.Open(t.Context(), storage.Dir("state"), checkpoint.Options{})
		require.NoError(t, err)
		defer func() { require.NoError(t, store.Close()) }()
		delta := new(saved.Delta)
		delta.Put(nil, nil, make([]byte, 3<<19))
		store.Stage(checkpoint.Owner{
			Name:    checkpoint.Name{Kind: checkpoint.Job, Name: "totals"},
			Inputs:  map[string]int64{"clicks": 1},
			Sources: []checkpoint.Source{{Table: "orders", Position: "a\x1b[2J\nb\n", Finished: true}, {Table: "stdin"}},
			Operators: []checkpoint.Operator{
				{Shape: saved.Shape{ID: "w1", Kind: "window"}, Watermark: 1_500_000},
				{Shape: saved.Shape{ID: "j1", Kind: "join"}, Watermark: dataflow.AfterAll, Finished: true},
			},
		}, map[string][]*saved.Delta{"w1": {delta}})
		store.Stage(checkpoint.Owner{Name: checkpoint.Name{Kind: checkpoint.Table, Name: "clicks"}, Ended: true, Positions: map[string]string{"w": "\xff"}}, nil)
		_, err = store.Commit(t.Context(), 0)
		require.NoError(t, err)
		require.NoError(t, store.Export(t.Context(), storage.Dir("saved"), nil))

		for place, title := range map[string]string{"state": "checkpoint 1", "file:saved": "savepoint"} {
			status, stdout, stderr := run(t.Context(), "", "inspect", place)
			assert.Zero(t, status, stderr)
			assert.Equal(t, title+`, taken 2000-01-01 00:00:00 UTC, 1.5 MiB

job "totals", 1.5 MiB
  reads "clicks"
  source "orders", finished, at
    a\x1b[2J
    b
  source "stdin", at no position
  operator w1 (window), 1.5 MiB, watermark 1970-01-01 00:00:01.500
  operator j1 (join), 0 B, finished

table "clicks", 0 B, ended
  writer "w", at
    "\xff"
`, stdout)
		}
	})

	data, err := filepath.Glob("saved/data-*")
	require.NoError(t, err)
	require.NoError(t, os.Truncate(data[0], 10))
	for place, want := range map[string]string{"saved": "is cut short", "absent": "there is no checkpoint or savepoint", "hdfs://a": `not under "hdfs://"`} {
		status, stdout, stderr := run(t.Context(), "", "inspect", place)
		assert.Equal(t, 1, status)
		assert.Empty(t, stdout)
		assert.Contains(t, stderr, want)
	}
	status, _, stderr := run(t.Context(), "", "inspect", "a", "b", "c")
	assert.Equal(t, 2, status)
	assert.Contains(t, stderr, "takes one folder")
}
