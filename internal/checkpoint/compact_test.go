package checkpoint

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/checkpoint/storagetest"
	"github.com/freshet-sql/freshet/internal/durable/disktest"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/storage"
)

// metered counts the bytes written to a storage's data files.
func metered(in storage.Storage) *storagetest.Metered {
	return &storagetest.Metered{Storage: in, Skips: func(name string) bool {
		kind, _ := parseName(name)
		return kind != dataFile
	}}
}

// stageKeys stages count small entries, with the keys that key gives.
func stageKeys(s *Store, count int, key func(int) int, deleted bool) {
	delta := new(saved.Delta)
	var group [8]byte
	for i := range count {
		binary.LittleEndian.PutUint64(group[:], uint64(key(i)))
		delta.Add(saved.Entry{Group: group[:], Value: group[:], Deleted: deleted})
	}
	s.Stage(owner("j", "op"), map[string][]*saved.Delta{"op": {delta}})
}

func inOrder(i int) int { return i }

// loaded returns a store with the real limits and a first checkpoint, and a function that checkpoints a change to 1% of it.
func loaded(t testing.TB, in storage.Storage, keys int) (*Store, func()) {
	s, random := open(t, in, Options{}), rand.New(rand.NewPCG(1, 2))
	s.limits = defaultLimits()
	stageKeys(s, keys, inOrder, false)
	commit(t, s)
	return s, func() {
		stageKeys(s, keys/100, func(int) int { return random.IntN(keys) }, false)
		commit(t, s)
		s.settle()
	}
}

func TestWritesAndSpaceFollowTheState(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a large state")
	}
	const keys, checkpoints = 30_000, 160
	disk := disktest.New()
	in := metered(on(disk))
	s, change := loaded(t, in, keys)
	full := in.Written.Swap(0)
	for range checkpoints {
		change()
		require.Less(t, disk.Size(), 3*full)
		require.Less(t, len(filesOfKind(t, in, dataFile)), 24)
	}
	assert.Less(t, float64(in.Written.Load())/checkpoints/float64(full), 0.045)

	stageKeys(s, keys-10, inOrder, true)
	for range 3 {
		put(s, "other", "k=v")
		commit(t, s)
		s.settle()
	}
	assert.Less(t, disk.Size(), full/100)
}

func TestASmallPieceDoesNotKeepALargeFile(t *testing.T) {
	disk := disktest.New()
	s := open(t, on(disk), Options{})
	put(s, "large", "k="+strings.Repeat("x", 100_000))
	put(s, "small", "k=v")
	commit(t, s)
	s.Drop(Name{Job, "large"})
	for i := range 3 {
		put(s, fmt.Sprint(i))
		commit(t, s)
		s.settle()
	}
	assert.Less(t, disk.Size(), int64(10_000))
	assert.Equal(t, model{"small/op": {"|k=v"}}, dump(t, s))
}

func TestShortLivedProcessesCompactToo(t *testing.T) {
	in := on(disktest.New())
	for i := range 100 {
		s := open(t, in, Options{})
		put(s, "j", fmt.Sprint("k=", i))
		commit(t, s)
		require.NoError(t, s.Close())
	}
	assert.Less(t, len(filesOfKind(t, in, dataFile)), 36)
}

const benchmarkKeys = 10_000_000

// BenchmarkCommit changes 1% of the keys for each checkpoint. Run it for a multiple of 50, the period of whole merges.
func BenchmarkCommit(b *testing.B) {
	in := metered(storage.Dir(b.TempDir()))
	_, change := loaded(b, in, benchmarkKeys)
	full := in.Written.Swap(0)
	for b.Loop() {
		change()
	}
	b.ReportMetric(100*float64(in.Written.Load())/float64(b.N)/float64(full), "%written/op")
}

// BenchmarkRead reads a state with as many changes on top as compaction allows.
func BenchmarkRead(b *testing.B) {
	s, change := loaded(b, storage.Dir(b.TempDir()), benchmarkKeys)
	for range 49 {
		change()
	}
	count := 0
	for b.Loop() {
		require.NoError(b, s.Read(b.Context(), Name{Job, "j"}, "op", func(entries []saved.Entry) error {
			count += len(entries)
			return nil
		}))
	}
	require.Equal(b, b.N*benchmarkKeys, count)
	b.ReportMetric(float64(count)/b.Elapsed().Seconds(), "entries/s")
}

func TestTransactionsOfASinkAreWrittenOnce(t *testing.T) {
	const size, rounds = 3 * bufferSize, 6
	in := metered(storage.Dir(t.TempDir()))
	s := open(t, in, Options{})
	s.limits = defaultLimits()
	sink, data := owner("j", "op"), strings.Repeat("x", size)
	for number := range byte(rounds) {
		delta := new(saved.Delta)
		// The last comes with the end of input, before the one ahead of it has been published.
		if sink.Operators[0].Finished = number == rounds-1; !sink.Operators[0].Finished {
			delta.Delete(nil, []byte{number - 1})
			delta.SetWhole()
		}
		delta.Put(nil, []byte{number}, []byte(data))
		s.Stage(sink, map[string][]*saved.Delta{"op": {delta}})
		commit(t, s)
		s.settle()
	}
	assert.InEpsilon(t, size*rounds, in.Written.Load(), 0.01)

	var left []byte
	require.NoError(t, s.Read(t.Context(), sink.Name, "op", func(entries []saved.Entry) error {
		for _, entry := range entries {
			left = append(left, entry.Item...)
			assert.Equal(t, data, string(entry.Value))
		}
		return nil
	}))
	assert.Equal(t, []byte{rounds - 2, rounds - 1}, left)
}
