package filesystem

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/parquet"
	"github.com/freshet-sql/freshet/internal/diag"
	ft "github.com/freshet-sql/freshet/internal/format/formattest"
)

var errStopped = errors.New("stopped")

// tape is a feed that keeps its position from one reading to the next.
type tape struct {
	ft.Output
	position string
	// steps is how many more positions it takes.
	steps      int
	partition  int
	partitions []int // of each row
	caughtUp   func()
}

func (f *tape) Position() string { return f.position }
func (f *tape) CaughtUp()        { f.caughtUp() }
func (f *tape) Partition(n int)  { f.partition = n }
func (f *tape) EndPartition(int) {}

func (f *tape) Emit(connectors.Batch) error { return errors.New("a batch without a position") }

func (f *tape) EmitAt(position string, batches ...connectors.Batch) error {
	if f.steps--; f.steps < 0 {
		return errStopped
	}
	f.position, f.Batches = position, append(f.Batches, batches...)
	for _, b := range batches {
		for range b.Len() {
			f.partitions = append(f.partitions, f.partition)
		}
	}
	return nil
}

const allSteps = 1 << 30

// play reads for some steps, or until the table ends or has caught up. It returns the new rows.
func (f *tape) play(t *testing.T, table connectors.Table, steps int) ([]string, error) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s, err := Connector(parquet.Format()).NewSource(table)
	require.NoError(t, err)
	f.steps, f.caughtUp, f.Batches = steps, cancel, nil
	if err = s.Read(ctx, ft.All(len(table.Columns)), f); errors.Is(err, context.Canceled) {
		err = nil
	}
	return f.Rows(), err
}

func (f *tape) rest(t *testing.T, table connectors.Table) []string {
	t.Helper()
	rows, err := f.play(t, table, allSteps)
	require.NoError(t, err)
	return rows
}

func numbered(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "%d,\"name\n%d\"\n", i, i)
	}
	return text.String()
}

func monitored(path string, pairs ...string) connectors.Table {
	return csvTable(people, path, append(pairs, "source.monitor-interval", "1 ms")...)
}

func TestReadingResumesAtEveryPosition(t *testing.T) {
	lay(t, map[string]string{
		"csv/1": "id,name\n" + numbered(4000), "csv/2 \"\n": "", "csv/3/a.gz": gzipped(t, numbered(3000)), "csv/4": "\xff\xfe7\x00,\x00a\x00\n\x00",
	})
	s, err := Connector(parquet.Format()).NewSink(csvTable(people, "parquet", "format", "parquet"))
	require.NoError(t, err)
	w, err := s.Open(t.Context())
	require.NoError(t, err)
	write(t, w, numbered(3000))
	require.NoError(t, errors.Join(w.Commit(), w.Close()))

	for format, count := range map[string]int{"csv": 7001, "parquet": 3000} {
		for _, table := range []connectors.Table{csvTable(people, format, "format", format), monitored(format, "format", format)} {
			var straight, halting tape
			want, got := straight.rest(t, table), []string(nil)
			require.Len(t, want, count)
			restarts := 0
			for err := errStopped; err != nil; restarts++ {
				require.ErrorIs(t, err, errStopped)
				var rows []string
				rows, err = halting.play(t, table, 1)
				got = append(got, rows...)
			}
			assert.Greater(t, restarts, 3)
			require.Equal(t, want, got)
			require.Equal(t, straight.partitions, halting.partitions)
			assert.Empty(t, halting.rest(t, table))
		}
	}
}

func TestResumingAmongOtherFiles(t *testing.T) {
	lay(t, map[string]string{"in/b": "1,done\n", "in/c": "2,started\n", "in/d": "3,unread\n"})
	var f tape
	_, err := f.play(t, csvTable(people, "in"), 3)
	require.ErrorIs(t, err, errStopped)
	require.NoError(t, errors.Join(os.Remove("in/b"), appendTo("in/c", "4,grown\n"), appendTo("in/a", "5,new\n"), os.Rename("in", "moved")))
	assert.Equal(t, []string{`4|"grown"`, `5|"new"`, `3|"unread"`}, f.rest(t, csvTable(people, "moved")))
	assert.Equal(t, []int{0, 1, 1, 2, 3}, f.partitions)
}

func appendTo(path, text string) error {
	return withFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, func(f *os.File) error {
		_, err := f.WriteString(text)
		return err
	})
}

func TestAStartedFileMustBeAsItWas(t *testing.T) {
	text := numbered(4000)
	for name, change := range map[string]func() error{
		"is missing":  func() error { return os.Remove("in/a") },
		"has changed": func() error { return os.WriteFile("in/a", []byte("9"+text[1:]), 0o666) },
		"changed":     func() error { return os.Truncate("in/a", 100) },
	} {
		for _, table := range []connectors.Table{csvTable(people, "in"), monitored("in")} {
			lay(t, map[string]string{"in/a": text})
			var f tape
			started, err := f.play(t, table, 1)
			require.ErrorIs(t, err, errStopped)
			require.NoError(t, change())
			rows, err := f.play(t, table, allSteps)
			require.ErrorIs(t, err, diag.ErrIncompatible)
			require.ErrorContains(t, err, fmt.Sprintf(`cannot resume after row %d of "a" in in, because the file`, len(started)))
			require.ErrorContains(t, err, name)
			assert.Empty(t, rows)
		}
	}
	_, err := (&tape{position: "17"}).play(t, csvTable(people, "in"), 1)
	require.ErrorContains(t, err, `"17", which is not a position in files`)
}

func TestSkippedRowsAreNotRejectedAgain(t *testing.T) {
	lay(t, map[string]string{"a.csv": "1,a\nten,b\n"})
	table := csvTable(people, "a.csv", "csv.ignore-parse-errors", "true")
	var f tape
	_, err := f.play(t, table, 1)
	require.ErrorIs(t, err, errStopped)
	assert.Empty(t, f.rest(t, table))
	assert.Len(t, f.Rejects, 1)
}

func TestMonitoringResumesAfterChangesInBetween(t *testing.T) {
	lay(t, map[string]string{"in/a.log": "name,id\na,1\nb,2", "in/gone": "0000003,c\n", "in/z.gz": gzipped(t, "4,d\n")})
	var f tape
	synctest.Test(t, func(t *testing.T) {
		table := monitored("in")
		assert.ElementsMatch(t, []string{`1|"a"`, `3|"c"`, `4|"d"`}, f.rest(t, table), "catching up waits for a file to settle")

		require.NoError(t, errors.Join(os.Rename("in/a.log", "in/a.log.1"), appendTo("in/a.log.1", "0\n"), appendTo("in/a.log", "name,id\na,1\nb,2\n")))
		assert.Equal(t, []string{`1|"a"`, `2|"b"`, `20|"b"`}, f.rest(t, table), "rotation, to a file that starts alike")

		require.NoError(t, errors.Join(os.Remove("in/gone"), os.WriteFile("in/a.log", []byte("0000005,e\n"), 0o666)))
		assert.Equal(t, []string{`5|"e"`}, f.rest(t, table), "a rewrite")
		assert.NotContains(t, f.position, "gone")

		require.NoError(t, errors.Join(os.CopyFS("copy", os.DirFS("in")), appendTo("copy/a.log", "6,f\n")))
		assert.Equal(t, []string{`6|"f"`}, f.rest(t, monitored("copy")), "a copy")

		require.NoError(t, errors.Join(os.RemoveAll("copy"), os.Mkdir("copy", 0o777)))
		for range 2 {
			assert.Empty(t, f.rest(t, monitored("copy")))
			assert.Equal(t, noFiles, f.position)
		}
	})
}

func TestAPositionGrowsWithTheFilesAndNotTheBatches(t *testing.T) {
	l := new(ledger)
	for i := range 100 {
		l.add(&progress{name: fmt.Sprint(i)})
	}
	l.rewrite()
	last := l.files[99]
	first := l.note(last)
	copied := strings.Clone(first)
	allocations := testing.AllocsPerRun(1000, func() {
		last.rows++
		if lines := strings.Count(l.note(last), "\n"); lines > 200 {
			t.Fatalf("%d lines", lines)
		}
	})
	assert.Less(t, allocations, 10.0)
	assert.Equal(t, copied, first)
	parsed, err := parseLedger(l.note(last))
	require.NoError(t, err)
	require.Len(t, parsed.files, 100)
	assert.Equal(t, last.rows, parsed.files[99].rows)
}

func TestOnlyMonitoringHasABacklog(t *testing.T) {
	assert.Equal(t, connectors.History, sourceOf(t, monitored("in")).(connectors.Backlogged).Backlog())
	assert.Equal(t, connectors.NoBacklog, sourceOf(t, csvTable(people, "in")).(connectors.Backlogged).Backlog())
}
