package checkpoint

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/durable/disktest"
	"github.com/freshet-sql/freshet/storage"
)

var errFull = errors.New("no space left on device")

// history is a store's life under faults.
type history struct {
	store    *Store
	random   *rand.Rand
	staged   model
	possible []model // what a restore may give: the last checkpoint that succeeded, or one that has failed since
}

func (h *history) checkpoint(t *testing.T) error {
	h.staged.change(h.random, h.store)
	h.possible = append(h.possible, h.staged.clone())
	_, err := h.store.Commit(t.Context(), 0)
	h.store.settle()
	if err != nil {
		return err
	}
	h.possible = []model{h.staged.clone()}
	return h.store.Mark(t.Context())
}

func (h *history) checkCrashes(t *testing.T, disk *disktest.Disk, where string) {
	for _, crashed := range disk.Crashes() {
		s, err := Open(t.Context(), on(crashed), Options{})
		require.NoError(t, err, where)
		require.Contains(t, h.possible, dump(t, s), where)
		require.NoError(t, s.Close())
		requireNoLeftovers(t, s, crashed, where)
	}
}

func requireNoLeftovers(t *testing.T, s *Store, disk *disktest.Disk, where string) {
	names, _ := disk.Names("")
	needed := s.needed()
	require.Empty(t, slices.DeleteFunc(names, func(name string) bool { return needed[name] }), where)
}

// live runs a store from its first Open through enough checkpoints to compact. The disk fails at one
// operation, and if fatal at all later ones. live returns that operation, or "" if there were too few.
func live(t *testing.T, failAt int, fatal bool) (failed string) {
	disk, count, where := disktest.New(), 0, ""
	disk.Inject(func(operation, name string) error {
		if count++; count == failAt {
			failed, where = operation, fmt.Sprintf("operation %d, %s of %s", count, operation, name)
		}
		if count == failAt || (fatal && count > failAt) {
			return errFull
		}
		return nil
	})
	h := &history{random: rand.New(rand.NewPCG(1, 1)), staged: model{}, possible: []model{{}}}
	s, err := Open(t.Context(), on(disk), Options{})
	if err != nil {
		require.ErrorIs(t, err, errFull)
		h.checkCrashes(t, disk, where)
		return failed
	}
	defer func() { require.NoError(t, s.Close()) }()
	h.store, s.limits = s, limits{fanIn: 2, slack: 16, mostIndexed: 1000}
	for i := 0; i < 5 && failed == ""; i++ {
		if err := h.checkpoint(t); err != nil {
			require.ErrorIs(t, err, errFull)
		}
	}
	h.checkCrashes(t, disk, where)

	// With room on the disk again, nothing that was staged is missing.
	disk.Inject(nil)
	require.NoError(t, h.checkpoint(t), where)
	h.checkCrashes(t, disk, where)
	return failed
}

func TestEachOperationFailsInTurn(t *testing.T) {
	failed := map[string]int{}
	for _, fatal := range []bool{false, true} {
		for failAt := 1; ; failAt += unlessShort(1, 11) {
			operation := live(t, failAt, fatal)
			if operation == "" {
				break
			}
			failed[operation]++
		}
	}
	if testing.Short() {
		return
	}
	for _, operation := range []string{"create", "write", "sync", "close", "rename", "sync-folder", "remove"} {
		assert.Greater(t, failed[operation], 10, operation)
	}
	assert.Greater(t, failed["create"], 2*(1+5*3), "compactions are among them")
}

func TestAFailedCommitLeavesNothing(t *testing.T) {
	for failAt := 1; ; failAt++ {
		disk := disktest.New()
		s := open(t, on(disk), Options{})
		put(s, "j", "k=1")
		commit(t, s)
		before, _ := disk.Names("")
		count := 0
		disk.Inject(func(operation, _ string) error {
			if count++; count == failAt && operation != "remove" {
				return errFull
			}
			return nil
		})
		put(s, "j", "k=2")
		if _, err := s.Commit(t.Context(), 0); err == nil {
			require.Greater(t, failAt, 12)
			return
		}
		after, _ := disk.Names("")
		require.Equal(t, before, after)
	}
}

func TestWhatIsStagedStaysSmallWhileCommitsFail(t *testing.T) {
	disk := disktest.New()
	s := open(t, on(disk), Options{})
	put(s, "j", "kept=1", "gone=1")
	commit(t, s)
	disk.Inject(func(string, string) error { return errFull })
	put(s, "j", "gone")
	for i := range 500 {
		put(s, "j", fmt.Sprint("hot=", i), fmt.Sprint("window", i, "=x"), fmt.Sprint("window", i-1))
		_, err := s.Commit(t.Context(), 0)
		require.ErrorIs(t, err, errFull)
	}
	assert.Less(t, s.Size(Name{Job, "j"}, "op"), int64(200))
	disk.Inject(nil)
	commit(t, s)
	assert.Equal(t, model{"j/op": {"|kept=1", "|hot=499", "|window499=x"}}, dump(t, open(t, on(disk), Options{ReadOnly: true})))
}

// twoCheckpoints returns a folder whose checkpoint 1 is marked, and on request checkpoint 2 as well.
func twoCheckpoints(t *testing.T, markBoth bool) *disktest.Disk {
	disk := disktest.New()
	s := open(t, on(disk), Options{})
	s.limits = defaultLimits()
	put(s, "j", "a=1", "b=1")
	commit(t, s)
	require.NoError(t, s.Mark(t.Context()))
	put(s, "j", "a=2")
	commit(t, s)
	if markBoth {
		require.NoError(t, s.Mark(t.Context()))
	}
	require.NoError(t, s.Close())
	return disk
}

func content(t *testing.T, in storage.Storage, name string) (data []byte) {
	require.NoError(t, readFile(t.Context(), in, name, 0, -1, func(r io.Reader) (err error) {
		data, err = io.ReadAll(r)
		return err
	}))
	return data
}

// overwrite replaces a file, or removes it if data is nil.
func overwrite(t *testing.T, in storage.Storage, name string, data []byte) {
	require.NoError(t, in.Remove(t.Context(), name))
	if data != nil {
		require.NoError(t, in.Write(t.Context(), name, func(w io.Writer) error {
			_, err := w.Write(data)
			return err
		}))
	}
}

// damages returns data with each byte changed in turn, cut at each length, and gone.
func damages(data []byte) [][]byte {
	all := [][]byte{nil}
	for i := 0; i < len(data); i += unlessShort(1, 17) {
		changed := slices.Clone(data)
		changed[i] ^= 1 << (i % 8)
		all = append(all, changed, data[:i])
	}
	return all
}

func TestEachFileIsDamagedInTurn(t *testing.T) {
	first, second := model{"j/op": {"|a=1", "|b=1"}}, model{"j/op": {"|b=1", "|a=2"}}
	for _, markBoth := range []bool{false, true} {
		sound := twoCheckpoints(t, markBoth)
		for _, name := range filesOfKind(t, on(sound), "") {
			kind, number := parseName(name)
			for _, data := range damages(content(t, on(sound), name)) {
				in := on(sound.Crashes()[0])
				overwrite(t, in, name, data)
				s, err := Open(t.Context(), in, Options{})
				switch {
				case kind == markFile || (kind == manifestFile && number == 1):
					require.NoError(t, err, name)
					require.Equal(t, second, dump(t, s), name)
				case number == 2 && !markBoth:
					require.NoError(t, err, name)
					require.Equal(t, first, dump(t, s), name)
					require.Empty(t, filesOfKind(t, in, "checkpoint-000000000002"), "it must not come back")
				default:
					require.ErrorIs(t, err, diag.ErrCorrupt, name)
					require.ErrorContains(t, err, "have been published or confirmed")
					continue
				}
				require.NoError(t, s.Close())
			}
		}
	}
}

func TestLostManifestsAreNotAFreshStart(t *testing.T) {
	in := on(twoCheckpoints(t, false))
	require.NoError(t, in.Remove(t.Context(), append(filesOfKind(t, in, manifestFile), filesOfKind(t, in, markFile)...)...))
	for range 2 { // the lock is given back
		_, err := Open(t.Context(), in, Options{})
		require.ErrorIs(t, err, diag.ErrCorrupt)
	}
	assert.Len(t, filesOfKind(t, in, dataFile), 2)
}

func TestALaterFormatIsRefused(t *testing.T) {
	in := on(twoCheckpoints(t, false))
	text := []byte("freshet checkpoint 2\nanything")
	overwrite(t, in, newName(manifestFile, 3), fmt.Appendf(text, trailerFormat, checksum(0, text)))
	_, err := Open(t.Context(), in, Options{})
	require.ErrorIs(t, err, diag.ErrIncompatible)
	require.ErrorContains(t, err, "format version 2")
}

func TestDamageWhileOpenStopsCommits(t *testing.T) {
	in := on(disktest.New())
	s := open(t, in, Options{})
	put(s, "j", "a=1")
	commit(t, s)
	name := filesOfKind(t, in, dataFile)[0]
	data := content(t, in, name)
	data[len(data)-1]++
	overwrite(t, in, name, data)
	require.ErrorIs(t, s.Read(t.Context(), Name{Job, "j"}, "op", nil), diag.ErrCorrupt)

	put(s, "j", "a=2", "b=2")
	commit(t, s)
	s.settle()
	put(s, "j", "a=3")
	_, err := s.Commit(t.Context(), 0)
	require.ErrorIs(t, err, diag.ErrCorrupt)
	s.Drop(Name{Job, "j"})
	commit(t, s)
}

func TestOthersFilesAreLeftAlone(t *testing.T) {
	path := t.TempDir()
	for _, name := range []string{"data-1", "notes.txt", "checkpoint-old-0123456789abcdef"} {
		require.NoError(t, os.WriteFile(filepath.Join(path, name), nil, 0o600))
	}
	for range 2 {
		require.NoError(t, open(t, storage.Dir(path), Options{}).Close())
	}
	assert.Len(t, filesOfKind(t, storage.Dir(path), ""), 4)
}
