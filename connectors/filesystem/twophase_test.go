package filesystem

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/parquet"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/format/csvfmt"
	ft "github.com/freshet-sql/freshet/internal/format/formattest"
)

// job drives a two-phase sink as the engine does.
type job struct {
	*testing.T
	connectors.TwoPhaseWriter
}

func start(t *testing.T, table connectors.Table, recovery connectors.Recovery) job {
	t.Helper()
	s, err := Connector(parquet.Format()).NewSink(table)
	require.NoError(t, err)
	w, err := s.(connectors.TwoPhaseSink).OpenTwoPhase(t.Context(), recovery)
	require.NoError(t, err)
	// Closing only at the end leaves the files as a crash would.
	t.Cleanup(func() { require.NoError(t, w.Close()) })
	return job{t, w}
}

func fresh(id string) connectors.Recovery { return connectors.Recovery{ID: id} }

func resumed(id string, pending ...connectors.Transaction) connectors.Recovery {
	return connectors.Recovery{ID: id, Resumed: true, Pending: pending}
}

func (j job) write(text string) (err error) {
	for _, b := range ft.NewCodec(j, csvfmt.Format(), people, nil).MustRead(text).Batches {
		err = errors.Join(err, j.Write(b))
	}
	return err
}

func (j job) prepare(text string, last bool) connectors.Transaction {
	j.Helper()
	require.NoError(j, j.write(text))
	data, err := j.Prepare(1, last)
	require.NoError(j, err)
	return connectors.Transaction{Number: 1, Data: data}
}

func (j job) commit(text string, last bool) connectors.Transaction {
	j.Helper()
	prepared := j.prepare(text, last)
	require.NoError(j, j.Publish(prepared))
	return prepared
}

func shown(t *testing.T, table connectors.Table) []string { return new(tape).rest(t, table) }

func hiddenFiles(t *testing.T) []string {
	return slices.DeleteFunc(filesBelow(t, "out"), func(path string) bool { return !strings.HasPrefix(filepath.Base(path), ".") })
}

func TestEachRowShowsOnceWhateverTheCrash(t *testing.T) {
	for _, table := range []connectors.Table{
		csvTable(people, "out"), csvTable(people, "./out/", "format", "json", "sink.compression", "gzip"),
		byName("format", "parquet"), byName("sink.rolling-policy.file-size", "1"),
	} {
		lay(t, nil)
		other := start(t, table, fresh("xjob"))
		others := other.prepare("9,z\n", false)

		j := start(t, table, fresh("job"))
		first, second := j.prepare("1,a\n2,b\n", false), j.prepare("3,c\n", false)
		assert.Nil(t, j.prepare("", false).Data)
		assert.Empty(t, shown(t, table))
		require.NoError(t, j.Publish(first))
		assert.Equal(t, []string{`1|"a"`, `2|"b"`}, shown(t, table))
		j.prepare("4,lost\n", false)
		require.NoError(t, j.write("5,lost\n"))

		for range 2 {
			j = start(t, table, resumed("job", first, second))
			assert.Equal(t, []string{`1|"a"`, `2|"b"`, `3|"c"`}, shown(t, table))
			assert.Len(t, hiddenFiles(t), 1, "the other job's")
		}
		j.commit("4,d\n", true)
		require.NoError(t, other.Publish(others))
		assert.ElementsMatch(t, []string{`1|"a"`, `2|"b"`, `3|"c"`, `4|"d"`, `9|"z"`}, shown(t, table))
		assert.Empty(t, hiddenFiles(t))
	}
}

func TestCloseKeepsOnlyWhatIsPrepared(t *testing.T) {
	lay(t, nil)
	table := csvTable(people, "out")
	s, err := Connector().NewSink(table)
	require.NoError(t, err)
	w, err := s.(connectors.TwoPhaseSink).OpenTwoPhase(t.Context(), fresh("old"))
	require.NoError(t, err)
	prepared := job{t, w}.prepare("1,a\n", false)
	require.NoError(t, errors.Join(job{t, w}.write("2,b\n"), w.Close()))
	assert.Len(t, hiddenFiles(t), 1)

	require.NoError(t, os.Rename("out", "moved"))
	table = csvTable(people, "moved")
	start(t, table, resumed("new", prepared))
	assert.Equal(t, []string{`1|"a"`}, shown(t, table), "a savepoint, in another storage and on another machine")
}

func TestAFileThatIsGone(t *testing.T) {
	lay(t, nil)
	j := start(t, byName(), fresh("job"))
	consumed, removed := j.commit("1,a\n", false), j.prepare("2,b\n", false)
	require.NoError(t, errors.Join(os.RemoveAll("out/name=a"), os.RemoveAll("out/name=b")))
	require.ErrorIs(t, j.Publish(removed), fs.ErrNotExist)
	start(t, byName(), resumed("job", consumed))
	assert.Empty(t, filesBelow(t, "out"))
}

func TestOverwriteSpansRestarts(t *testing.T) {
	lay(t, map[string]string{"out/name=a/old": "1\n", "out/name=b/old": "2\n", "out/name=c/old": "3\n"})
	table := byName("sink.partition-commit.policy.kind", "success-file")
	table.Overwrite = true
	old := shown(t, table)
	start(t, table, fresh("job")).commit("9,c\n", false) // an attempt that is given up

	j := start(t, table, fresh("job"))
	first := j.commit("4,a\n", false)
	j.prepare("9,c\n", false)
	deposed, j := j, start(t, table, resumed("job", first))
	deposed.prepare("9,c\n", false)
	second, last := j.prepare("5,b\n", false), j.prepare("6,b\n", true)
	assert.Equal(t, old, shown(t, table))

	want := []string{`4|"a"`, `5|"b"`, `6|"b"`, `3|"c"`}
	start(t, table, resumed("job", second, last))
	assert.Equal(t, want, shown(t, table))
	assert.Empty(t, hiddenFiles(t))
	marks, err := filepath.Glob("out/*/_SUCCESS")
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.FromSlash("out/name=a/_SUCCESS"), filepath.FromSlash("out/name=b/_SUCCESS")}, marks)

	require.NoError(t, appendTo("out/name=a/old", "7\n"))
	j = start(t, table, resumed("job", second, last))
	_, err = j.Prepare(2, true)
	require.ErrorIs(t, err, diag.ErrIncompatible)
	assert.Equal(t, append([]string{`7|"a"`}, want...), shown(t, table), "a finished job removes nothing more")
	require.ErrorIs(t, j.write("8,a\n"), diag.ErrIncompatible)

	start(t, table, fresh("job")).commit("8,b\n", true)
	assert.Equal(t, []string{`7|"a"`, `4|"a"`, `8|"b"`, `3|"c"`}, shown(t, table), "a new run replaces the last one's files")
}

func TestOverwriteWithNoRowsEmptiesTheTable(t *testing.T) {
	lay(t, map[string]string{"out/old": "1,a\n"})
	table := csvTable(people, "out")
	table.Overwrite = true
	start(t, table, fresh("job")).commit("", true)
	assert.Empty(t, filesBelow(t, "out"))
}

func TestSuccessFilesCoverEarlierProcesses(t *testing.T) {
	lay(t, map[string]string{"out/name=other/old": "1\n"})
	table := byName("sink.partition-commit.policy.kind", "success-file")
	start(t, table, fresh("job")).commit("1,a\n", false)
	j := start(t, table, resumed("job"))
	last := j.prepare("2,b\n", true)
	assert.NoFileExists(t, "out/name=a/_SUCCESS")
	require.NoError(t, j.Publish(last))
	assert.FileExists(t, "out/name=a/_SUCCESS")
	assert.FileExists(t, "out/name=b/_SUCCESS")
	assert.NoFileExists(t, "out/name=other/_SUCCESS")
}

func TestWhatIsNotATransactionIsRefused(t *testing.T) {
	lay(t, map[string]string{"outside": "x"})
	j := start(t, csvTable(people, "out"), fresh("job"))
	for _, data := range []string{"{}", "job\nremove \"../outside\"\nend-overwrite\n", "job\nburn \"a\"\n", "../x\nshow \"a\"\n"} {
		require.ErrorIs(t, j.Publish(connectors.Transaction{Data: []byte(data)}), diag.ErrIncompatible, data)
	}
}

func TestStandardOutputHasOnePhase(t *testing.T) {
	table := csvTable(people, "-")
	table.Stdout = io.Discard
	s, err := Connector().NewSink(table)
	require.NoError(t, err)
	assert.NotImplements(t, (*connectors.TwoPhaseSink)(nil), s)
}
