package checkpoint

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/durable/disktest"
	"github.com/freshet-sql/freshet/storage"
)

func TestASavepointMovesAndRestoresOlderState(t *testing.T) {
	root, in := t.TempDir(), on(disktest.New())
	s := open(t, in, Options{})
	put(s, "j", "a=1", "b=1", "c=1")
	put(s, "sink", "pending=1")
	commit(t, s)
	put(s, "j", "a=2", "b")
	commit(t, s)
	put(s, "j", "staged=1")
	made := storage.Dir(filepath.Join(root, "new", "savepoint"))
	require.NoError(t, s.Export(t.Context(), made, func(name Name, _ Operator) bool { return name.Name == "sink" }))
	require.ErrorContains(t, s.Export(t.Context(), made, nil), "needs an empty place")
	_, err := Open(t.Context(), made, Options{})
	require.ErrorContains(t, err, "it is a savepoint")

	require.NoError(t, os.Rename(made.String(), filepath.Join(root, "moved")))
	savepoint := open(t, storage.Dir(filepath.Join(root, "moved")), Options{ReadOnly: true})
	want := model{"j/op": {"|c=1", "|a=2"}}
	assert.Equal(t, want, dump(t, savepoint))
	assert.Equal(t, s.Owners(), savepoint.Owners())
	require.ErrorContains(t, savepoint.Mark(t.Context()), "only for reading")

	put(s, "later", "k=v")
	_, err = s.Commit(t.Context(), 40)
	require.NoError(t, err)
	id := s.ID()
	assert.False(t, s.Imported(savepoint))
	require.NoError(t, s.Import(t.Context(), savepoint))
	assert.Equal(t, want, dump(t, s))
	put(s, "j", "d=3")
	commit(t, s)
	require.NoError(t, s.Close())

	s = open(t, in, Options{})
	assert.True(t, s.Imported(savepoint))
	assert.Equal(t, id, s.ID())
	assert.Equal(t, int64(40), s.Counter())
	require.NoError(t, os.RemoveAll(filepath.Join(root, "moved")))
	assert.Equal(t, model{"j/op": {"|c=1", "|a=2", "|d=3"}}, dump(t, s))

	another := on(disktest.New())
	require.NoError(t, s.Export(t.Context(), another, nil))
	assert.False(t, s.Imported(open(t, another, Options{ReadOnly: true})))
}

func TestReadOnlyWritesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent")
	_, err := Open(t.Context(), storage.Dir(path), Options{ReadOnly: true})
	require.ErrorContains(t, err, "there is no checkpoint or savepoint")
	assert.NoDirExists(t, path)

	disk := twoCheckpoints(t, false)
	disk.Inject(func(operation, name string) error {
		t.Errorf("%s of %s", operation, name)
		return errFull
	})
	assert.Len(t, dump(t, open(t, on(disk), Options{ReadOnly: true})), 1)
}

func failOnce(disk *disktest.Disk, at int) {
	disk.Inject(func(string, string) error {
		if at--; at == 0 {
			return errFull
		}
		return nil
	})
}

func TestFailedCopiesChangeNothing(t *testing.T) {
	from := open(t, on(twoCheckpoints(t, false)), Options{ReadOnly: true})
	for failAt, failing := 1, true; failing; failAt++ {
		exported, imported := disktest.New(), disktest.New()
		s := open(t, on(imported), Options{})
		put(s, "own", "k=v")
		commit(t, s)
		failOnce(exported, failAt)
		failOnce(imported, failAt)
		exportErr, importErr := from.Export(t.Context(), on(exported), nil), s.Import(t.Context(), from)
		if exportErr != nil {
			require.Empty(t, filesOfKind(t, on(exported), ""))
		}
		if importErr != nil {
			require.False(t, s.Imported(from))
			require.Equal(t, model{"own/op": {"|k=v"}}, dump(t, s))
			require.Equal(t, dump(t, s), dump(t, open(t, on(imported), Options{ReadOnly: true})))
		}
		failing = exportErr != nil || importErr != nil
		require.True(t, failing || failAt > 12)
	}
}

func TestAnUnfinishedSavepointIsDamaged(t *testing.T) {
	to := on(disktest.New())
	require.NoError(t, open(t, on(twoCheckpoints(t, false)), Options{}).Export(t.Context(), to, nil))
	require.NoError(t, to.Remove(t.Context(), filesOfKind(t, to, manifestFile)...))
	_, err := Open(t.Context(), to, Options{ReadOnly: true})
	require.ErrorIs(t, err, diag.ErrCorrupt)
}
