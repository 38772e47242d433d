package stream_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/format/csvfmt"
	ft "github.com/freshet-sql/freshet/internal/format/formattest"
	"github.com/freshet-sql/freshet/internal/format/jsonfmt"
	"github.com/freshet-sql/freshet/internal/format/rawfmt"
	"github.com/freshet-sql/freshet/internal/types"
)

var people = ft.Fields("id name", types.Int, types.String)

func format(name string) connectors.Format {
	all := append(jsonfmt.Formats(), csvfmt.Format(), rawfmt.Format())
	return all[slices.IndexFunc(all, func(f connectors.Format) bool { return f.Name == name })]
}

func TestMessagesAreRead(t *testing.T) {
	for _, c := range []struct {
		format, message string
		want            []string
	}{
		{"json", ` {"id":1,"name":"a"} `, []string{`1|"a"`}},
		{"json", `[{"id":1},{"id":2}]`, []string{`1|NULL`, `2|NULL`}},
		{"json", `[]`, nil},
		{"json", "{\"id\":1}\n{\"id\":2}\n", []string{`1|NULL`, `2|NULL`}},
		{"csv", `1,a`, []string{`1|"a"`}},
		{"csv", `,`, []string{`NULL|""`}},
		{"csv", "1,\"a,\n\"\"b\"", []string{`1|"a,\n\"b"`}},
		{"csv", "1,a\r\n2,b\n", []string{`1|"a"`, `2|"b"`}},
		{"csv", ``, nil},
		{"debezium-json", `{"before":{"id":1},"after":{"id":2},"op":"u"}`, []string{`-U 1|NULL`, `+U 2|NULL`}},
		{"debezium-json", ``, nil},
		{"canal-json", `{"data":[{"id":1},{"id":2}],"type":"DELETE"}`, []string{`-D 1|NULL`, `-D 2|NULL`}},
		{"maxwell-json", `{"data":{"id":1,"name":"b"},"old":{"name":"a"},"type":"update"}`, []string{`-U 1|"a"`, `+U 1|"b"`}},
	} {
		out, err := ft.NewMessages(t, format(c.format), people, nil).Read(nil, []byte(c.message))
		require.NoError(t, err, c.message)
		assert.Equal(t, c.want, out.Rows(), c.message)
	}
}

func TestBadMessages(t *testing.T) {
	good := map[string]string{"json": `{"id":7}`, "csv": `7,x`, "debezium-json": `{"after":{"id":7},"op":"c"}`}
	for _, c := range []struct {
		format, message, fault string
		kept                   []string
	}{
		{"json", `{"id":"x","name":"a"}`, `column "id"`, []string{`NULL|"a"`}},
		{"json", `{"id":1`, "is unfinished", nil},
		{"json", ``, "is unfinished", nil},
		{"json", `{"id":1} x`, "not JSON", nil},
		{"json", `[{"id":1},2]`, "want a JSON object", nil},
		{"csv", `x,a`, `column "id"`, []string{`NULL|"a"`}},
		{"csv", `1`, "want 2 fields, not 1", []string{`1|NULL`}},
		{"csv", `1,a,b`, "want 2 fields, not 3", nil},
		{"csv", `1,"a`, "never closed", nil},
		{"debezium-json", `{"before":{"id":1},"op":"u"}`, `"after" is missing`, nil},
	} {
		out, err := ft.NewMessages(t, format(c.format), people, nil).Read(ft.Bytes(good[c.format], c.message)...)
		require.ErrorIs(t, err, diag.ErrBadValue, c.message)
		require.ErrorContains(t, err, c.fault)
		before := out.Rows()
		require.Len(t, before, 1, c.message)

		lenient := ft.NewMessages(t, format(c.format), people, ft.Options{"ignore-parse-errors": "true"})
		out, err = lenient.Read(ft.Bytes(c.message, good[c.format])...)
		require.NoError(t, err)
		assert.Equal(t, append(c.kept, before...), out.Rows(), c.message)
		assert.Len(t, out.Rejects, 1, c.message)
	}
}

func TestMessagesAreWrittenWithoutAllocating(t *testing.T) {
	batch := ft.Table(people, nil).NewBatch(ft.All(2))
	require.NoError(t, batch.Append(changelog.Insert, 1, "a"))
	for name, want := range map[string]string{
		"csv":           `1,a`,
		"json":          `{"id":1,"name":"a"}`,
		"debezium-json": `{"before":null,"after":{"id":1,"name":"a"},"op":"c"}`,
		"maxwell-json":  `{"data":{"id":1,"name":"a"},"type":"insert"}`,
	} {
		codec := ft.NewMessages(t, format(name), people, nil)
		messages, err := codec.Write(batch)
		require.NoError(t, err)
		assert.Equal(t, ft.Bytes(want), messages)
		decoding, encoding := codec.Allocations(messages[0])
		assert.Zero(t, decoding, name)
		assert.Zero(t, encoding, name)
	}
}

func TestRawMessagesTellAbsentFromEmpty(t *testing.T) {
	codec := ft.NewMessages(t, format("raw"), people[1:], ft.Options{"charset": "ISO-8859-1", "max-record-size": "4 b"})
	messages := [][]byte{nil, {}, []byte("\xe9\n")}
	out, err := codec.Read(messages...)
	require.NoError(t, err)
	assert.Equal(t, []string{`NULL`, `""`, `"é\n"`}, out.Rows())
	written, err := codec.Write(out.Batches[0])
	require.NoError(t, err)
	assert.Equal(t, messages, written)

	_, err = codec.Read([]byte("12345"))
	require.ErrorIs(t, err, diag.ErrLimit)
}

func TestMetadataOfChangeMessages(t *testing.T) {
	const debezium = `{"after":{"id":1},"source":{"db":"d","table":"t","ts_ms":2000},"op":"c","ts_ms":1000}`
	const source = `1970-01-01 00:00:01.000|1970-01-01 00:00:02.000|"d"|NULL|"t"|{db=d, table=t, ts_ms=2000}`
	for _, c := range []struct {
		format  string
		options ft.Options
		message string
		want    []string
	}{
		{"debezium-json", nil, debezium, []string{`1|NULL|` + source}},
		{"debezium-json", ft.Options{"schema-include": "true"}, `{"schema":{"a":1},"payload":` + debezium + `}`, []string{`1|"{\"a\":1}"|` + source}},
		{
			"canal-json", nil, `{"data":[{"id":1},{"id":2}],"database":"d","sqlType":{"id":4},"pkNames":["id"],"es":5,"type":"INSERT"}`,
			[]string{`1|"d"|NULL|{id=4}|[id]|NULL|1970-01-01 00:00:00.005`, `2|"d"|NULL|{id=4}|[id]|NULL|1970-01-01 00:00:00.005`},
		},
		{
			"maxwell-json", nil, `{"database":"d","table":"t","ts":3,"primary_key_columns":["id"],"data":{"id":1},"type":"insert"}`,
			[]string{`1|"d"|"t"|[id]|1970-01-01 00:00:03.000`},
		},
	} {
		f := format(c.format)
		out, err := ft.NewMessages(t, f, people[:1], c.options).ReadColumns(ft.All(1+len(f.Metadata)), []byte(c.message))
		require.NoError(t, err)
		assert.Equal(t, c.want, out.Rows())
	}
}
