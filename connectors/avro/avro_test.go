package avro_test

import (
	"encoding/hex"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	av "github.com/twmb/avro"
	"go.uber.org/goleak"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/avro"
	"github.com/freshet-sql/freshet/internal/diag"
	ft "github.com/freshet-sql/freshet/internal/format/formattest"
	"github.com/freshet-sql/freshet/internal/types"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	bare, confluent, debezium = avro.Formats()[0], avro.Formats()[1], avro.Formats()[2]

	people = ft.Fields("id name", types.Int, types.String)
)

type row = changelog.Row

func batchOf(t *testing.T, fields []changelog.Field, rows ...row) connectors.Batch {
	b := ft.Table(fields, nil).NewBatch(ft.All(len(fields)))
	for _, values := range rows {
		require.NoError(t, b.Append(changelog.Insert, values...))
	}
	return b
}

func shown(b connectors.Batch) []string { return (&ft.Output{Batches: []connectors.Batch{b}}).Rows() }

func number(t *testing.T, text string) changelog.Decimal {
	d, err := changelog.ParseDecimal(text)
	require.NoError(t, err)
	return d
}

func everyType(t *testing.T) ([]changelog.Field, connectors.Batch) {
	fields := ft.Fields("b i8 i64 f32 f64 small wide text bytes day t3 t6 ts3 ts6 ltz9 list dict bag nested",
		types.Boolean, types.TinyInt, types.BigInt, types.Float, types.Double, types.Decimal(5, 2), types.Decimal(38, 0), types.String, types.Bytes,
		types.Date, types.Time(3), types.Time(6), types.Timestamp(3), types.Timestamp(6), types.TimestampLTZ(9),
		types.Array(types.String), types.Map(types.String, types.Array(types.Int)), types.Multiset(types.String), types.Array(types.Row(people...)))
	early, late := time.Date(1969, 12, 31, 0, 0, 0, 0, time.UTC), time.Date(2200, 1, 2, 0, 0, 0, 0, time.UTC)
	return fields, batchOf(t, fields,
		row{
			true, -128, math.MinInt64, 1.5, math.Inf(-1), number(t, "-1.28"), number(t, "-"+strings.Repeat("9", 38)), "é", []byte{0, 255},
			early, time.Millisecond, 24*time.Hour - time.Microsecond, early.Add(time.Millisecond), early.Add(time.Microsecond), early.Add(1),
			[]any{"a", nil}, map[any]any{"k": []any{1, 2}, "l": nil}, map[any]any{"x": 2}, []any{row{1, nil}, nil, row{2, "b"}},
		},
		row{
			false, 127, math.MaxInt64, 0.1, 0.1, number(t, "1.28"), number(t, "0"), "", []byte{},
			late, time.Duration(0), time.Hour, late, late, late, []any{}, map[any]any{"m": []any{}}, map[any]any{}, []any{row{nil, "c"}},
		},
		make(row, len(fields)))
}

func TestEveryTypeComesBackFromMessages(t *testing.T) {
	fields, batch := everyType(t)
	for _, options := range []ft.Options{nil, {"timestamp_mapping.legacy": "false"}, {"encoding": "json"}} {
		codec := ft.NewMessages(t, bare, fields, options)
		messages, err := codec.Write(batch)
		require.NoError(t, err)
		out, err := codec.Read(append(messages, nil)...)
		require.NoError(t, err)
		assert.Equal(t, shown(batch), out.Rows(), options)

		out, err = codec.ReadColumns([]int{7}, messages...)
		require.NoError(t, err)
		assert.Equal(t, []string{`"é"`, `""`, `NULL`}, out.Rows())
		out, err = codec.ReadColumns(nil, messages...)
		require.NoError(t, err)
		assert.Len(t, out.Rows(), 3)
	}
}

func TestEveryTypeComesBackFromFiles(t *testing.T) {
	fields, batch := everyType(t)
	for _, compression := range []string{"snappy", "null", "deflate", "zstandard"} {
		codec := ft.NewCodec(t, bare, fields, ft.Options{"codec": compression})
		file, err := codec.Write([]connectors.Batch{batch})
		require.NoError(t, err)
		assert.Equal(t, compression != "null", strings.Contains(file, "avro.codec"+string(rune(2*len(compression)))+compression))
		assert.Equal(t, shown(batch), codec.MustRead(file).Rows())

		_, err = codec.Read(strings.NewReader(file[:len(file)-1]))
		require.ErrorIs(t, err, diag.ErrBadValue)
		other := ft.NewCodec(t, bare, ft.Fields("added i8", types.Int, types.BigInt), nil)
		assert.Equal(t, []string{"NULL|-128", "NULL|127", "NULL|NULL"}, other.MustRead(file).Rows())
		_, err = ft.NewCodec(t, bare, ft.Fields("text", types.Int), nil).Read(strings.NewReader(file))
		require.ErrorContains(t, err, `field "text": Avro's string does not go with INT`)
	}
	_, err := ft.NewCodec(t, bare, people, nil).Read(strings.NewReader("1,a\n"))
	require.ErrorContains(t, err, "not an Avro file")
}

func TestBytesAreThoseOfTheSpecification(t *testing.T) {
	fields := ft.Fields("n s d ts", types.BigInt, types.String, types.Decimal(5, 2), types.Timestamp(3))
	fields[0].NotNull = true
	batch := batchOf(t, fields, row{-64, "foo", number(t, "1.28"), time.UnixMilli(64).UTC()}, row{1, nil, number(t, "-1.28"), nil})
	codec := ft.NewMessages(t, bare, fields, nil)
	messages, err := codec.Write(batch)
	require.NoError(t, err)
	assert.Equal(t, "7f"+"0206666f6f"+"02040080"+"028001", hex.EncodeToString(messages[0]))
	assert.Equal(t, "02"+"00"+"020280"+"00", hex.EncodeToString(messages[1]))
	decoding, encoding := codec.Allocations(messages[0])
	assert.Zero(t, decoding)
	assert.LessOrEqual(t, encoding, 1.0, "the library allocates for bytes alone")

	messages, err = ft.NewMessages(t, bare, people, ft.Options{"encoding": "json"}).Write(batchOf(t, people, row{1, nil}))
	require.NoError(t, err)
	assert.JSONEq(t, `{"id":{"int":1},"name":null}`, string(messages[0]))
}

func encode(t *testing.T, schema string, value any) []byte {
	message, err := av.MustParse(schema).Encode(value)
	require.NoError(t, err)
	return message
}

func TestAGivenSchema(t *testing.T) {
	const schema = `{"type":"record","name":"Order","fields":[
		{"name":"state","type":{"type":"enum","name":"State","symbols":["OPEN","PAID"]}},
		{"name":"note","type":"string","default":"none"},
		{"name":"price","type":{"type":"fixed","name":"Price","size":4,"logicalType":"decimal","precision":8,"scale":3}},
		{"name":"at","type":[{"type":"long","logicalType":"timestamp-micros"},"null"]},
		{"name":"parent","type":["null","Order"],"default":null}]}`
	fields := ft.Fields("price state at", types.Decimal(10, 2), types.String, types.Timestamp(3))
	at := time.UnixMilli(1500).UTC()
	codec := ft.NewMessages(t, bare, fields, ft.Options{"schema": schema})
	order := map[string]any{"state": "PAID", "note": "none", "price": big.NewRat(-3, 2), "at": at}
	messages, err := codec.Write(batchOf(t, fields, row{number(t, "-1.5"), "PAID", at}))
	require.NoError(t, err)
	assert.Equal(t, [][]byte{encode(t, schema, order)}, messages)

	nested := slices.Concat(fields, ft.Fields("parent", types.Row(fields[:2]...)))
	out, err := ft.NewMessages(t, bare, nested, ft.Options{"schema": schema}).
		Read(encode(t, schema, map[string]any{"state": "OPEN", "price": big.NewRat(5, 1000), "at": at, "parent": order}))
	require.NoError(t, err)
	assert.Equal(t, []string{`0.01|"OPEN"|1970-01-01 00:00:01.500|(-1.50, PAID)`}, out.Rows())

	for fault, values := range map[string]row{
		`field "state": it is NULL`:     {number(t, "1"), nil, at},
		"LOST":                          {number(t, "1"), "LOST", at},
		"100000.00 is out of range for": {number(t, "100000"), "OPEN", at},
	} {
		_, err := codec.Write(batchOf(t, fields, values))
		require.ErrorContains(t, err, fault)
		require.ErrorIs(t, err, diag.ErrBadValue)
	}
	_, err = ft.TryMessages(t, bare, fields[1:], ft.Options{"schema": schema}, true)
	require.ErrorContains(t, err, `the field "price" of the record Order has no column and no default`)
}

func TestSchemasThatAreNotPlainRecords(t *testing.T) {
	const optional = `["null",{"type":"record","name":"r","fields":[{"name":"name","type":"string"}]}]`
	for schema, want := range map[string]string{`"string"`: "\x02a", `["null","string"]`: "\x02\x02a", optional: "\x02\x02a"} {
		codec := ft.NewMessages(t, bare, people[1:], ft.Options{"schema": schema})
		messages, err := codec.Write(batchOf(t, people[1:], row{"a"}))
		require.NoError(t, err)
		assert.Equal(t, ft.Bytes(want), messages)
		out, err := codec.Read(messages...)
		require.NoError(t, err)
		assert.Equal(t, []string{`"a"`}, out.Rows())
	}
}

func TestBadMessages(t *testing.T) {
	fields := ft.Fields("id name", types.TinyInt, types.String)
	for message, fault := range map[string]string{
		"\x02":             "does not follow its Avro schema",
		"\x00\x00\x00":     "1 bytes are left over",
		"\x02\x80\x02\x00": `field "id": 128 is out of range for TINYINT`,
		"\x00\x02\x02\xff": `field "name": "\xff" is not UTF-8`,
	} {
		out, err := ft.NewMessages(t, bare, fields, nil).Read([]byte(message))
		require.ErrorContains(t, err, fault)
		assert.Empty(t, out.Rows())
		out, err = ft.NewMessages(t, bare, fields, ft.Options{"ignore-parse-errors": "true"}).Read(ft.Bytes(message, "\x02\x02\x00")...)
		require.NoError(t, err)
		assert.Equal(t, []string{"1|NULL"}, out.Rows())
		assert.Len(t, out.Rejects, 1)
	}
}

func TestTablesThatAreRefused(t *testing.T) {
	for _, c := range []struct {
		fields []changelog.Field
		schema string
		fault  string
	}{
		{ft.Fields("m", types.Map(types.Int, types.Int)), "", "keys of an Avro map are strings"},
		{ft.Fields("a-b", types.Int), "", "a-b"},
		{people, "{", "is not an Avro schema"},
		{people, `"int"`, "not that of a record"},
		{people[:1], `{"type":"record","name":"r","fields":[{"name":"id","type":["int","string"]}]}`, "a union only of null and one other"},
	} {
		options := ft.Options{}
		if c.schema != "" {
			options["schema"] = c.schema
		}
		_, err := ft.TryMessages(t, bare, c.fields, options, false)
		require.ErrorContains(t, err, c.fault)
		require.ErrorIs(t, err, diag.ErrInvalid)
	}
}
