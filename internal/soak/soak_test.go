package soak

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

var duration = flag.Duration("soak", 0, "keep up a paced load for this long, instead of running a few rounds at once")

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	pace      = 100 * time.Millisecond // of rounds
	fewRounds = 32
	samples   = 400 // at most
	logged    = 20  // of those
)

// usage is what the process holds between two rounds.
type usage struct{ heap, goroutines, files, stored int64 }

func TestNothingGrows(t *testing.T) {
	s := newService(t)
	began, ticks := time.Now(), time.Tick(pace)
	var seen []usage
	for len(seen) < fewRounds || time.Since(began) < *duration {
		if s.round(); *duration > 0 {
			<-ticks
		}
		if time.Since(began) < time.Duration(len(seen))*(*duration/samples) {
			continue
		}
		u := measure(t, s.checkpoints)
		if seen = append(seen, u); len(seen)%logged == 0 {
			t.Logf("%s, round %d: heap %d KiB, %d goroutines, %d open files, checkpoints %d KiB",
				time.Since(began).Round(time.Second), s.rounds, u.heap>>10, u.goroutines, u.files, u.stored>>10)
		}
	}
	require.NoError(t, s.engine.Shutdown(t.Context()))

	// The first quarter warms up.
	early, late := seen[len(seen)/4:len(seen)/2], seen[len(seen)*3/4:]
	flat := func(what string, slack float64, typical func([]int64) int64, of func(usage) int64) {
		before, after := typical(figures(early, of)), typical(figures(late, of))
		if len(seen) < samples/2 { // too few to tell what is typical
			before = slices.Max(figures(early, of))
		}
		t.Logf("%s: %d in the second quarter, %d in the last", what, before, after)
		assert.LessOrEqual(t, after, before+int64(slack*float64(before)), what)
	}
	// The process takes more whenever checkpoints are being merged, and then comes back to a floor. The folder has no steady floor.
	flat("bytes of live heap", 0.1, slices.Min, func(u usage) int64 { return u.heap })
	flat("goroutines", 0.02, slices.Min, func(u usage) int64 { return u.goroutines })
	flat("open files", 0.2, slices.Min, func(u usage) int64 { return u.files })
	flat("bytes of checkpoints", 0.5, mean, func(u usage) int64 { return u.stored })
}

func figures(seen []usage, of func(usage) int64) (all []int64) {
	for _, u := range seen {
		all = append(all, of(u))
	}
	return all
}

func mean(all []int64) int64 {
	var sum int64
	for _, n := range all {
		sum += n
	}
	return sum / int64(len(all))
}

func measure(t *testing.T, checkpoints string) usage {
	// Files are counted before the collector can close those that were forgotten. Windows has no such folder.
	files, _ := os.ReadDir("/dev/fd")
	runtime.GC()
	runtime.GC() // pools keep their items through one collection
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return usage{int64(memory.HeapAlloc), int64(runtime.NumGoroutine()), int64(len(files)), folderSize(t, checkpoints)}
}

func folderSize(t *testing.T, folder string) (size int64) {
	require.NoError(t, filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Size()
		} else if !errors.Is(err, fs.ErrNotExist) { // a merge may be removing it
			return err
		}
		return nil
	}))
	return size
}
