package golden

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/checkpoint"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/planner"
	"github.com/freshet-sql/freshet/storage"
)

func goldenFolders(t *testing.T) []string {
	root, err := filepath.Abs("../../testdata/checkpoints")
	require.NoError(t, err)
	folders, err := filepath.Glob(filepath.Join(root, "v*", "*"))
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	return folders
}

// enterCopy makes a copy of a folder the working one.
func enterCopy(t *testing.T, folder string) string {
	copied := t.TempDir()
	require.NoError(t, os.CopyFS(copied, os.DirFS(folder)))
	t.Chdir(copied)
	return copied
}

func TestGoldenCheckpointsResume(t *testing.T) {
	for _, folder := range goldenFolders(t) {
		for _, parallelism := range []int{1, 3} {
			t.Run(filepath.Base(filepath.Dir(folder))+"/"+filepath.Base(folder)+"/"+strconv.Itoa(parallelism), func(t *testing.T) {
				enterCopy(t, folder)
				synctest.Test(t, func(t *testing.T) { resume(t, parallelism) })
			})
		}
	}
}

func resume(t *testing.T, parallelism int) {
	want, err := os.ReadFile(answersFile)
	require.NoError(t, err)
	published := len(shownLines(t))
	r := start(t, lastCheckpoint, parallelism, withCheckpoints()...)
	if published > 0 {
		assert.Greater(t, len(shownLines(t)), published, "the start must publish the pending transaction")
	}
	position, err := r.engine.Position(writerName)
	require.NoError(t, err)
	require.Equal(t, strconv.Itoa(lastCheckpoint), position)
	r.feedUntil(steps)
	assert.Equal(t, string(want), r.finish())
}

func eachOwner(t *testing.T, visit func(*checkpoint.Store, checkpoint.Owner)) {
	for _, folder := range goldenFolders(t) {
		store, err := checkpoint.Open(t.Context(), storage.Dir(filepath.Join(folder, checkpointFolder)), checkpoint.Options{ReadOnly: true})
		require.NoError(t, err)
		for _, owner := range store.Owners() {
			visit(store, owner)
		}
		require.NoError(t, store.Close())
	}
}

// A job is planned again with just the rules that its checkpoint names, so one that is renamed would be left out.
func TestRecordedRulesStillExist(t *testing.T) {
	recorded := 0
	eachOwner(t, func(_ *checkpoint.Store, owner checkpoint.Owner) {
		recorded += len(owner.Rules)
		assert.Subset(t, planner.Rules(&catalog.Env{}), owner.Rules, owner.Name.Name)
	})
	assert.Positive(t, recorded)
}

// The restarts of the conformance cases fail at any kind of operator that the golden checkpoints lack.
func TestGoldenCheckpointsHaveEveryKindOfEntry(t *testing.T) {
	found := map[string][]saved.Section{}
	var tables, views []string
	eachOwner(t, func(store *checkpoint.Store, owner checkpoint.Owner) {
		for _, operator := range owner.Operators {
			shape := operator.Shape
			switch {
			case owner.Kind == checkpoint.Table:
				tables = append(tables, shape.Traits["way of keeping rows"])
			case shape.Kind == "rows":
				views = append(views, shape.Traits["key"])
			}
			require.NoError(t, store.Read(t.Context(), owner.Name, shape.ID, func(run []saved.Entry) error {
				for _, entry := range run {
					item := saved.NewReader(entry.Item)
					found[shape.Kind] = append(found[shape.Kind], item.Section())
				}
				return nil
			}))
		}
	})
	for kind, sections := range map[string][]saved.Section{
		"aggregate":            {saved.Totals, saved.Elements(0), saved.Distinct(3)},
		"aggregate-per-window": {saved.Totals},
		"expiring":             {saved.Rows, saved.Clock},
		"first-row":            {saved.Keys},
		"interval-join":        {saved.Rows, saved.RightRows},
		"join":                 {saved.Rows, saved.RightRows},
		"join-per-window":      {saved.Rows, saved.RightRows},
		"limit":                {saved.Progress},
		"lookup":               {saved.Extended},
		"match":                {saved.Rows, saved.Keys, saved.AddedRows},
		"materialize":          {saved.Rows},
		"normalize":            {saved.Rows},
		"over":                 {saved.Totals, saved.Rows, saved.Extended, saved.Own, saved.AddedRows, saved.Distinct(1), saved.Elements(2)},
		"process":              {saved.Own, saved.Own + 1, saved.Own + 2},
		"rank":                 {saved.Rows},
		"rank-per-window":      {saved.Rows},
		"remember":             {saved.Extended},
		"sessions":             {saved.Rows, saved.Keys},
		"temporal-join":        {saved.Rows, saved.RightRows, saved.Extended},
		"time-sort":            {saved.Rows, saved.Progress},
		"watermark":            {saved.Progress},
		"window-aggregate":     {saved.Totals, saved.Clock},
	} {
		assert.Subset(t, found[kind], sections, kind)
	}
	assert.NotEmpty(t, found["sink"], "a pending transaction")
	assert.Subset(t, tables, []string{"not at all", "by key", "until they are retracted", "as a log"})
	assert.True(t, slices.Contains(views, "none") && slices.Contains(views, "0"), "views with and without a key")
}
