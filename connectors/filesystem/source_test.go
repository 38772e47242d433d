package filesystem

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	ft "github.com/freshet-sql/freshet/internal/format/formattest"
	"github.com/freshet-sql/freshet/internal/types"
)

var people = ft.Fields("id name", types.Int, types.String)

// lay writes files in a new working folder.
func lay(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for path, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	}
}

func csvTable(fields []changelog.Field, path string, pairs ...string) connectors.Table {
	options := ft.Options{"path": path, "format": "csv"}
	for i := 0; i < len(pairs); i += 2 {
		options[pairs[i]] = pairs[i+1]
	}
	return ft.Table(fields, options)
}

func sourceOf(t *testing.T, table connectors.Table) connectors.Source {
	t.Helper()
	s, err := Connector().NewSource(table)
	require.NoError(t, errors.Join(err, table.Options.Err()))
	return s
}

func read(t *testing.T, table connectors.Table) (*ft.Output, error) {
	t.Helper()
	out := &ft.Output{}
	return out, sourceOf(t, table).Read(t.Context(), ft.All(len(table.Columns)), ft.Feed(out))
}

func rowsOf(t *testing.T, table connectors.Table) []string {
	t.Helper()
	out, err := read(t, table)
	require.NoError(t, err)
	return out.Rows()
}

func gzipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, text)
	require.NoError(t, errors.Join(err, w.Close()))
	return packed.String()
}

func TestPaths(t *testing.T) {
	lay(t, map[string]string{
		"in/part-10.csv": "10\n", "in/part-2.csv": "2\n", "in/sub/x.gz": gzipped(t, "ID\n3\n"), "in/empty": "",
		"in/.hidden.csv": "4\n", "in/_tmp/a.csv": "5\n", "odd [1]/a.csv": "6\n",
	})
	require.NoError(t, os.Symlink("..", "in/sub/loop"))
	absolute, err := filepath.Abs("in/sub/x.gz")
	require.NoError(t, err)
	for path, want := range map[string][]string{
		"in": {"2", "10", "3"}, "in/*.csv": {"2", "10"}, "in/.hidden.csv": {"4"}, "odd [1]": {"6"}, "file://" + absolute: {"3"},
	} {
		assert.Equal(t, want, rowsOf(t, csvTable(people[:1], path)), path)
	}
	assert.Equal(t, []string{"3"}, rowsOf(t, csvTable(people[:1], "in", "source.path.regex-pattern", "/.*/sub/.*")))
	for _, path := range []string{"absent", "in/*.json"} {
		_, err := read(t, csvTable(people, path))
		require.ErrorIs(t, err, fs.ErrNotExist)
		require.ErrorContains(t, err, path)
	}
}

func TestErrorsNameTheFile(t *testing.T) {
	whole := gzipped(t, strings.Repeat("1,a\n", 10))
	lay(t, map[string]string{"bad.csv": "1,a\nten,b\n", "cut.gz": whole[:len(whole)-6], "book.xlsx": "PK\x03\x04...."})
	for path, want := range map[string]string{
		"bad.csv":   `bad.csv: line 2: column "id": cannot read "ten" as INT`,
		"cut.gz":    "cut.gz: reading gzip data: unexpected EOF",
		"book.xlsx": "book.xlsx: the file is a zip archive",
	} {
		_, err := read(t, csvTable(people, path))
		require.ErrorContains(t, err, want)
	}
	out, err := read(t, csvTable(people, "bad.csv", "csv.ignore-parse-errors", "true"))
	require.NoError(t, err)
	require.Len(t, out.Rejects, 1)
	assert.Contains(t, out.Rejects[0], "bad.csv: line 2")
}

func TestPartitionAndMetadataColumns(t *testing.T) {
	lay(t, map[string]string{"t/_day=19724/k=a%2Fb/x.csv": "1\n2\n", "t/_day=2024-01-03/k=__DEFAULT_PARTITION__/y.csv": "3\n"})
	require.NoError(t, os.Chtimes("t/_day=19724/k=a%2Fb/x.csv", time.Time{}, time.Unix(1, 5e8)))
	table := csvTable(ft.Fields("_day name id k size at", types.Date, types.String, types.Int, types.String, types.BigInt, types.TimestampLTZ(3)), "t")
	table.PartitionKeys = []int{0, 3}
	table.Columns[1].Metadata, table.Columns[4].Metadata, table.Columns[5].Metadata = keyName, keySize, keyModified
	assert.Equal(t, `2024-01-02|"x.csv"|2|"a/b"|4|1970-01-01 00:00:01.500`, rowsOf(t, table)[2])

	out := &ft.Output{}
	require.NoError(t, sourceOf(t, table).Read(t.Context(), []int{0, 3}, ft.Feed(out)))
	assert.Equal(t, []string{"2024-01-03|NULL", `2024-01-02|"a/b"`, `2024-01-02|"a/b"`}, out.Rows())

	require.NoError(t, os.WriteFile("t/stray.csv", []byte("9\n"), 0o666))
	_, err := read(t, table)
	require.ErrorContains(t, err, `stray.csv: the file is in no folder named "_day=..."`)
}

func TestTablesThatAreRefused(t *testing.T) {
	misnamed := csvTable(people, "t")
	misnamed.Columns[1].Metadata = "file.nam"
	for want, table := range map[string]connectors.Table{
		`unknown format "jsonl"`:     csvTable(people, "t", "format", "jsonl"),
		"only local files":           csvTable(people, "s3://bucket/t"),
		"standard input":             csvTable(people, "-"),
		"want a duration above zero": csvTable(people, "t", "source.monitor-interval", "0 s"),
		`did you mean "file.name"?`:  misnamed,
	} {
		_, err := Connector().NewSource(table)
		require.ErrorContains(t, errors.Join(err, table.Options.Err()), want)
	}
}

// follow reads a table in the background. Its result gives the rows since it was last called.
func follow(t *testing.T, table connectors.Table) (news func() []string) {
	ctx, stop := context.WithCancel(t.Context())
	s, out, done := sourceOf(t, table), queue{batches: make(chan connectors.Batch, 1000)}, make(chan error)
	go func() { done <- s.Read(ctx, ft.All(len(table.Columns)), ft.Feed(out)) }()
	t.Cleanup(func() {
		stop()
		require.ErrorIs(t, <-done, context.Canceled)
	})
	return func() []string {
		synctest.Wait()
		var arrived ft.Output
		for len(out.batches) > 0 {
			arrived.Batches = append(arrived.Batches, <-out.batches)
		}
		return arrived.Rows()
	}
}

type queue struct {
	ft.Discard
	batches chan connectors.Batch
}

func (q queue) Emit(b connectors.Batch) error {
	q.batches <- b
	return nil
}

func TestStandardInputGivesEachRowAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, feed := io.Pipe()
		t.Cleanup(func() { require.NoError(t, feed.Close()) })
		table := csvTable(people, "-")
		table.Stdin = in
		news := follow(t, table)
		for _, step := range []struct {
			text string
			rows int
		}{{"name,id\n", 0}, {"a,1\nb,", 1}, {"2\n", 1}, {strings.Repeat("c,3\n", 200_000), 200_000}, {"d,4\n", 1}} {
			_, err := io.WriteString(feed, step.text)
			require.NoError(t, err)
			assert.Len(t, news(), step.rows)
		}
	})
}

func TestStandardInputMayBeCompressed(t *testing.T) {
	table := csvTable(people, "-")
	table.Stdin = strings.NewReader(gzipped(t, "1,a"))
	assert.Equal(t, []string{`1|"a"`}, rowsOf(t, table))
}

func TestMonitoring(t *testing.T) {
	lay(t, map[string]string{"in/a.log": "name,id\na,1\nb,2"})
	add := func(path, text string) { require.NoError(t, appendTo(path, text)) }
	synctest.Test(t, func(t *testing.T) {
		news := follow(t, csvTable(people, "in", "source.monitor-interval", "1 s"))
		nextLook := func() []string {
			time.Sleep(time.Second) // on the test's own clock
			return news()
		}
		assert.Equal(t, []string{`1|"a"`}, news())
		assert.Empty(t, nextLook(), "half a line")

		add("in/a.log", "0\n\"c\n")
		add("in/b.log", "0000004,d\n")
		assert.Equal(t, []string{`20|"b"`, `4|"d"`}, nextLook())

		require.NoError(t, os.Rename("in/a.log", "in/a.log.1"))
		add("in/a.log.1", "\",3\n")
		add("in/a.log", "5,e\n00006,f\n")
		assert.Equal(t, []string{`5|"e"`, `6|"f"`, `3|"c\n"`}, nextLook(), "rotation")

		require.NoError(t, os.WriteFile("in/a.log", []byte("0000007,g\n"), 0o666))
		assert.Equal(t, []string{`7|"g"`}, nextLook(), "truncation")

		require.NoError(t, os.WriteFile("in/a.log", []byte("0000070,g\n71,g\n"), 0o666))
		assert.Equal(t, []string{`70|"g"`, `71|"g"`}, nextLook(), "a rewrite that is longer")

		packed := gzipped(t, "8,h\n")
		for _, piece := range []string{packed[:1], packed[1:15], packed[15:]} {
			add("in/c.gz", piece)
			assert.Empty(t, nextLook(), "a compressed file that still grows")
		}
		assert.Equal(t, []string{`8|"h"`}, nextLook())
		assert.Empty(t, nextLook())
	})
}

type refusingOutput struct {
	ft.Discard
	left int
}

func (o *refusingOutput) Emit(connectors.Batch) error {
	if o.left--; o.left < 0 {
		return io.ErrClosedPipe
	}
	return nil
}

// synctest fails the test if a goroutine is left behind.
func TestAStoppedQueryEndsTheReading(t *testing.T) {
	lay(t, map[string]string{"big.csv": strings.Repeat("1,abcdefg\n", 500_000)})
	synctest.Test(t, func(t *testing.T) {
		err := sourceOf(t, csvTable(people, "big.csv")).Read(t.Context(), []int{0}, ft.Feed(&refusingOutput{left: 100}))
		assert.Same(t, io.ErrClosedPipe, err)
	})
}
