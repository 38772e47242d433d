package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/durable/disktest"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/storage"
)

func TestAgainstAModel(t *testing.T) {
	for seed := range uint64(unlessShort(4, 1)) {
		random, disk := rand.New(rand.NewPCG(seed, 0)), disktest.New()
		s := open(t, on(disk), Options{})
		id, staged, committed := s.ID(), model{}, model{}
		for step := range unlessShort(200, 100) {
			switch random.IntN(30) {
			case 0:
				require.NoError(t, s.Close())
				s, staged = open(t, on(disk), Options{}), committed.clone()
			case 1, 2, 3:
				staged.change(random, s)
				disk.Inject(func(string, string) error { return errFull })
				_, err := s.Commit(t.Context(), 0)
				require.ErrorIs(t, err, errFull)
				disk.Inject(nil)
			case 4, 5, 6, 7, 8, 9:
				staged.change(random, s)
			default:
				staged.change(random, s)
				commit(t, s)
				committed = staged.clone()
			}
			require.Equal(t, staged, dump(t, s), "seed %d, step %d", seed, step)
		}
		assert.Equal(t, id, s.ID())
		assert.Regexp(t, "^[a-z0-9]{16}$", id)
	}
}

func TestOwnersAreKeptExactly(t *testing.T) {
	dir := storage.Dir(t.TempDir())
	want := Owner{
		Name: Name{Table, "a\xff<b>\n"}, Version: 1<<62 + 1, Ended: true, Rules: []string{"r"},
		Inputs:    map[string]int64{"\xfe": -1, "\xff": 2},
		Sources:   []Source{{Table: "t", Position: "base64:AAAA", Finished: true}},
		Positions: map[string]string{"w": "\x00\x80"},
		Operators: []Operator{{Shape: saved.Shape{ID: "x"}, Watermark: -1 << 63, Finished: true}},
	}
	s := open(t, dir, Options{})
	given := want.clone()
	s.Stage(given, nil)
	given.Positions["w"] = "changed afterwards"
	_, err := s.Commit(t.Context(), 7)
	require.NoError(t, err)
	put(s, "other", "k=v")
	_, err = s.Commit(t.Context(), 3)
	require.NoError(t, err)
	require.NoError(t, s.Close())

	s = open(t, dir, Options{})
	assert.Equal(t, []Owner{owner("other", "op"), want}, s.Owners())
	assert.Equal(t, int64(7), s.Counter())
	_, found := s.Owner(Name{View, "other"})
	assert.False(t, found)
}

func TestWritesAreFew(t *testing.T) {
	disk := disktest.New()
	s := open(t, on(disk), Options{})
	var operations []string
	disk.Inject(func(operation, _ string) error {
		if operation != "write" && operation != "close" {
			operations = append(operations, operation)
		}
		return nil
	})
	for i := range 1000 {
		put(s, fmt.Sprint(i), "k=v")
	}
	assert.Equal(t, int64(1), commit(t, s))
	require.NoError(t, s.Mark(t.Context()))
	assert.Equal(t, strings.Repeat("create sync rename sync-folder ", 3), strings.Join(operations, " ")+" ", "data, manifest and mark")

	operations = nil
	put(s, "1")
	s.Drop(Name{Job, "absent"})
	s.Clear(Name{Job, "1"}, "absent")
	number, err := s.Commit(t.Context(), 9)
	require.NoError(t, err)
	require.NoError(t, s.Mark(t.Context()))
	assert.Equal(t, int64(1), number)
	assert.Empty(t, operations, "nothing has changed")
}

func TestASecondHolderIsRefusedOrWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := storage.Dir(t.TempDir())
		first := open(t, dir, Options{})
		_, err := Open(t.Context(), dir, Options{})
		require.ErrorIs(t, err, storage.ErrLocked)
		require.ErrorContains(t, err, dir.String())

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = Open(ctx, dir, Options{Wait: true})
		require.ErrorIs(t, err, storage.ErrLocked)
		require.ErrorIs(t, err, context.DeadlineExceeded)

		time.AfterFunc(time.Second, func() {
			put(first, "j", "k=v")
			_, err := first.Commit(t.Context(), 0)
			assert.NoError(t, errors.Join(err, first.Close()))
		})
		assert.Equal(t, model{"j/op": {"|k=v"}}, dump(t, open(t, dir, Options{Wait: true})))
		_, err = first.Commit(t.Context(), 0)
		require.ErrorIs(t, err, diag.ErrClosed)
	})
}

func TestReadingBesideCommits(t *testing.T) {
	dir := on(disktest.New())
	s := open(t, dir, Options{Retain: 1})
	put(s, "j", "a=0", "b=0")
	ctx, cancel := context.WithCancel(t.Context())
	var others sync.WaitGroup
	others.Go(func() {
		for ctx.Err() == nil {
			var values []string
			err := s.Read(t.Context(), Name{Job, "j"}, "op", func(entries []saved.Entry) error {
				for _, e := range entries {
					values = append(values, string(e.Value))
				}
				return nil
			})
			if assert.NoError(t, err) && assert.Len(t, values, 2) {
				assert.Equal(t, values[0], values[1])
			}
		}
	})
	const commits = 200
	others.Go(func() {
		for i := range commits {
			put(s, "other", fmt.Sprint(i, "=v"))
		}
	})
	for i := range commits {
		put(s, "j", fmt.Sprint("a=", i), fmt.Sprint("b=", i))
		commit(t, s)
	}
	cancel()
	others.Wait()
	commit(t, s)
	assert.Len(t, dump(t, open(t, dir, Options{ReadOnly: true}))["other/op"], commits)
}

func TestAReadKeepsItsFiles(t *testing.T) {
	dir := on(disktest.New())
	s := open(t, dir, Options{Retain: 1})
	put(s, "j", "a=1", "b=1", "c=1", "d=1", "e=1")
	commit(t, s)
	put(s, "j", "a=2")
	commit(t, s)
	count := 0
	require.NoError(t, s.Read(t.Context(), Name{Job, "j"}, "op", func(entries []saved.Entry) error {
		count += len(entries)
		s.Drop(Name{Job, "j"})
		commit(t, s)
		return nil
	}))
	assert.Equal(t, 5, count)
	put(s, "other")
	commit(t, s)
	assert.Empty(t, filesOfKind(t, dir, dataFile))
}
