package govalue_test

import (
	"database/sql"
	"encoding/json"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/govalue"
	"github.com/freshet-sql/freshet/internal/vec"
	parser "github.com/freshet-sql/freshet/sql"
)

// columns reads column definitions as in CREATE TABLE.
func columns(t testing.TB, definitions string) (fields []changelog.Field) {
	t.Helper()
	script, err := parser.Parse(diag.NewScript("CREATE TABLE t (" + definitions + ")"))
	require.NoError(t, err)
	for _, c := range script.Statements[0].(*ast.CreateTable).Columns {
		fields = append(fields, changelog.Field{Name: c.Name.Text, Type: c.Type, NotNull: c.NotNull})
	}
	return fields
}

func encode[T any](fields []changelog.Field, rows ...T) (*vec.Batch, error) {
	encoder, err := govalue.NewEncoder[T](fields)
	if err != nil {
		return nil, err
	}
	return encoder.Encode(rows)
}

func decode[T any](fields []changelog.Field, b *vec.Batch) ([]T, error) {
	decoder, err := govalue.NewDecoder[T](fields)
	if err != nil {
		return nil, err
	}
	return decoder.Decode(b, nil)
}

// convert takes rows into a batch and out again.
func convert[Out, In any](t *testing.T, definitions string, rows ...In) ([]Out, error) {
	t.Helper()
	fields := columns(t, definitions)
	b, err := encode(fields, rows...)
	if err != nil {
		return nil, err
	}
	return decode[Out](fields, b)
}

func roundTrip[T any](t *testing.T, definitions string, rows ...T) {
	t.Helper()
	got, err := convert[T](t, definitions, rows...)
	require.NoError(t, err, definitions)
	assert.Equal(t, rows, got, definitions)
}

func errorOf[T any](_ T, err error) error { return err }

var noon = time.Date(2024, 2, 29, 12, 0, 0, 123456789, time.UTC)

type (
	userID string
	day    time.Time
	point  struct{ X, Y int32 }
	audit  struct{ Author string }
	Extra  struct{ Note *string }
)

func TestValuesComeBack(t *testing.T) {
	roundTrip(t, "a BOOLEAN", true, false)
	roundTrip[int8](t, "a TINYINT", -128, 127)
	roundTrip[int16](t, "a INT", -1, math.MaxInt16)
	roundTrip[uint8](t, "a SMALLINT", 255)
	roundTrip[uint32](t, "a BIGINT", math.MaxUint32)
	roundTrip[int64](t, "a BIGINT", math.MinInt64, math.MaxInt64)
	roundTrip[uint64](t, "a DECIMAL(20, 0)", math.MaxUint64)
	roundTrip[float32](t, "a FLOAT", 0.1)
	roundTrip(t, "a DOUBLE", 0.1, math.Inf(-1))
	roundTrip(t, "a DECIMAL(5, 2)", 0.1, -999.99)
	roundTrip(t, "a DECIMAL(38, 2)", "123456789012345678901234567890123456.78")
	roundTrip(t, "a DECIMAL(5, 2)", changelog.NewDecimal(-150, 2))
	roundTrip[userID](t, "a VARCHAR(2)", "", "äö")
	roundTrip(t, "a BYTES", []byte{}, []byte{0, 255})
	roundTrip(t, "a BYTES", nil, []byte{1})
	roundTrip(t, "a BINARY(2)", [2]byte{1, 2})
	roundTrip(t, "a TIMESTAMP(9)", noon, time.Time{})
	roundTrip(t, "a TIMESTAMP_LTZ(3)", noon.Truncate(time.Millisecond), time.UnixMilli(-1).UTC())
	roundTrip(t, "a DATE", day(time.Date(1969, 12, 31, 0, 0, 0, 0, time.UTC)))
	roundTrip(t, "a TIME(3)", 23*time.Hour+time.Millisecond)
	roundTrip(t, "a INTERVAL DAY TO SECOND", -100*time.Hour)
	roundTrip(t, "a INTERVAL YEAR TO MONTH", -14)
	roundTrip(t, "a INT", nil, new(7))
	roundTrip(t, "a STRING", sql.NullString{}, sql.NullString{Valid: true})
	roundTrip(t, "a TIMESTAMP(9)", sql.Null[time.Time]{}, sql.Null[time.Time]{V: noon, Valid: true})
	roundTrip(t, "a ARRAY<ARRAY<INT>>", nil, [][]*int{}, [][]*int{nil, {nil, new(1)}})
	roundTrip(t, "a ARRAY<INT>", [2]int{1, 2})
	roundTrip(t, "a MAP<STRING, ROW<x INT, y INT>>", nil, map[userID]*point{"b": {1, 2}, "a": nil})
	roundTrip(t, "a MULTISET<STRING>", map[string]int{"a": 2})
	roundTrip(t, "a MAP<BYTES, INT>", []changelog.Entry{{Key: []byte{1}, Value: int64(2)}})
	roundTrip(t, "a ROW<y INT, x INT>", point{1, 2})
	roundTrip(t, "a ROW<x INT, y INT>", sql.Null[point]{}, sql.Null[point]{V: point{1, 2}, Valid: true})
	roundTrip[any](t, "a DOUBLE", nil, 1.5)
}

func TestRowsComeBack(t *testing.T) {
	type event struct {
		Flag bool
		audit
		*Extra
		UserID  userID
		Kind    int16 `sql:"type"`
		Skipped int   `sql:"-"`
		Where   map[string]any
		_       int
	}
	const definitions = "user_id STRING, type INT, author STRING, note STRING, FLAG BOOLEAN, `where` ROW<x INT>"
	one := event{Flag: true, audit: audit{"ann"}, Extra: &Extra{new("n")}, UserID: "u", Kind: 3, Where: map[string]any{"x": int64(1)}}
	other := event{audit: audit{"bob"}, Extra: &Extra{}, UserID: "v"}
	roundTrip(t, definitions, one, other)
	roundTrip(t, definitions, &one, &other)

	other.Extra = nil
	rows, err := convert[changelog.Row](t, definitions, one, other)
	require.NoError(t, err)
	assert.Equal(t, []changelog.Row{{"u", int64(3), "ann", "n", true, changelog.Row{int64(1)}}, {"v", int64(0), "bob", nil, false, nil}}, rows)

	maps, err := convert[map[string]any](t, "user_id INT, v DOUBLE, V STRING", map[string]any{"UserID": 2.0, "v": json.Number("1e2")})
	require.NoError(t, err)
	assert.Equal(t, []map[string]any{{"user_id": int64(2), "v": 100.0, "V": nil}}, maps)
}

func TestEmbeddedFieldsAreHiddenByColumnName(t *testing.T) {
	type Chain struct {
		*Chain
		ID     int `sql:"chain_id"`
		Author string
	}
	type post struct {
		Chain
		ID     int
		Author string
	}
	roundTrip(t, "id INT, chain_id INT, author STRING", post{Chain: Chain{ID: 1}, ID: 2, Author: "ann"})
}

func TestDynamicValuesAreAsDocumented(t *testing.T) {
	tokyo := time.FixedZone("JST", 9*3600)
	late := time.Date(2024, 1, 1, 1, 0, 0, 999_999_999, tokyo)
	for definition, c := range map[string]struct{ in, want any }{
		"a SMALLINT":             {new(uint8(7)), int64(7)},
		"a FLOAT":                {0.1, float64(float32(0.1))},
		"a DECIMAL(5, 2)":        {3, changelog.NewDecimal(300, 2)},
		"a DECIMAL(5, 1)":        {changelog.NewDecimal(1500, 3), changelog.NewDecimal(15, 1)},
		"a DECIMAL(9, 8)":        {float32(0.1), changelog.NewDecimal(10_000_000, 8)},
		"a BYTES":                {"ab", []byte("ab")},
		"a BYTES NOT NULL":       {[]byte(nil), []byte{}},
		"a DATE":                 {late, time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)},
		"a TIMESTAMP(3)":         {late, time.Date(2023, 12, 31, 16, 0, 0, 999_000_000, time.UTC)},
		"a TIME":                 {1500 * time.Millisecond, time.Second},
		"a ARRAY<INT>":           {[]any{1, nil, sql.NullInt32{Int32: 2, Valid: true}}, []any{int64(1), nil, int64(2)}},
		"a MAP<INT, STRING>":     {map[int]string{1: "a"}, map[any]any{int64(1): "a"}},
		"a MULTISET<ARRAY<INT>>": {map[[1]int]int{{1}: 2}, []changelog.Entry{{Key: []any{int64(1)}, Value: int64(2)}}},
		"a ROW<x INT, y INT>":    {&point{1, 2}, changelog.Row{int64(1), int64(2)}},
	} {
		field := columns(t, definition)[0]
		value, err := govalue.FromGo(c.in, field)
		require.NoError(t, err, definition)
		assert.Equal(t, c.want, govalue.ToGo(value, field.Type), definition)
	}
}

func TestBadValues(t *testing.T) {
	type small struct{ N int }
	type row = changelog.Row
	var cycle any
	cycle = &cycle
	for want, err := range map[string]error{
		`row 2 of 2: column "n" (field N): 128 does not fit TINYINT`: errorOf(convert[row](t, "n TINYINT", small{1}, small{128})),
		`18446744073709551615 does not fit BIGINT`:                   errorOf(convert[row](t, "n BIGINT", uint64(math.MaxUint64))),
		`3.9 does not fit INT`:                                       errorOf(convert[row](t, "n INT", 3.9)),
		`NaN does not fit DECIMAL(5, 2)`:                             errorOf(convert[row](t, "n DECIMAL(5, 2)", math.NaN())),
		`1.005 does not fit DECIMAL(5, 2)`:                           errorOf(convert[row](t, "n DECIMAL(5, 2)", changelog.NewDecimal(1005, 3))),
		`1000 does not fit DECIMAL(5, 2)`:                            errorOf(convert[row](t, "n DECIMAL(5, 2)", 1000)),
		`9007199254740993 does not fit DOUBLE`:                       errorOf(convert[row](t, "n DOUBLE", int64(1<<53+1))),
		`1e+300 does not fit FLOAT`:                                  errorOf(convert[row](t, "n FLOAT", 1e300)),
		`"abc" does not fit VARCHAR(2)`:                              errorOf(convert[row](t, "s VARCHAR(2)", "abc")),
		`24h0m0s does not fit TIME(0)`:                               errorOf(convert[row](t, "t TIME", 24*time.Hour)),
		`UTC does not fit TIMESTAMP(3)`:                              errorOf(convert[row](t, "t TIMESTAMP(3)", noon.AddDate(8000, 0, 0))),
		`column "n": NULL is not allowed`:                            errorOf(convert[row](t, "n INT NOT NULL", row{nil})),
		`column "a": index 1: NULL is not allowed`:                   errorOf(convert[row](t, "a ARRAY<INT NOT NULL>", []*int{new(1), nil})),
		`key "k": field Y: 300 does not fit`:                         errorOf(convert[row](t, "a MAP<STRING, ROW<x INT, y TINYINT>>", map[string]point{"k": {1, 300}})),
		`two keys are the same as INT`:                               errorOf(convert[row](t, "a MAP<INT, INT>", map[any]int{1: 1, 1.0: 2})),
		`must be at least 1`:                                         errorOf(convert[row](t, "a MULTISET<INT>", map[int]int{1: 0})),
		`a Go string cannot be stored as INT`:                        errorOf(convert[row](t, "n INT", row{"1"})),
		`there are 2 values for 1 columns`:                           errorOf(convert[row](t, "n INT", row{1, 2})),
		`the key "amout" matches no column; did you mean "amount"?`:  errorOf(convert[row](t, "amount INT", map[string]any{"amout": 1})),
		`two keys match the column "n"`:                              errorOf(convert[row](t, "n INT", map[string]any{"n": 1, "N": 2})),
		`the row is a nil pointer`:                                   errorOf(convert[row](t, "n INT", (*small)(nil))),
		`cyclic`:                                                     errorOf(convert[row](t, "n INT", row{cycle})),
		`column "n" (field N): NULL does not fit int; use *int`:      errorOf(convert[small](t, "n INT", row{nil})),
		`300 does not fit int8`:                                      errorOf(convert[int8](t, "n INT", 300)),
		`-1 does not fit uint64`:                                     errorOf(convert[uint64](t, "n INT", -1)),
		`1.50 does not fit int`:                                      errorOf(convert[int](t, "n DECIMAL(5, 2)", 1.5)),
		`1e+300 does not fit float32`:                                errorOf(convert[float32](t, "n DOUBLE", 1e300)),
		`a length of 1 does not fit [2]int`:                          errorOf(convert[[2]int](t, "a ARRAY<INT>", []int{1})),
		`use []changelog.Entry`:                                      errorOf(convert[map[any]int](t, "a MAP<BYTES, INT>", map[string]int{"k": 1})),
	} {
		require.ErrorIs(t, err, diag.ErrBadValue, want)
		assert.ErrorContains(t, err, want)
	}
}

func mismatch[T any](t *testing.T, definitions, want string) {
	t.Helper()
	fields := columns(t, definitions)
	for _, err := range []error{errorOf(govalue.NewEncoder[T](fields)), errorOf(govalue.NewDecoder[T](fields))} {
		require.ErrorIs(t, err, diag.ErrInvalid, want)
		require.ErrorContains(t, err, want)
	}
}

func TestImpossiblePairings(t *testing.T) {
	type loop *loop
	mismatch[struct{ Amout int }](t, "amount INT", `no exported field for the column "amount"; did you mean "Amout"?`)
	mismatch[point](t, "x INT", "the field Y of govalue_test.point matches none of the columns x")
	mismatch[struct{ AB, Ab int }](t, "a_b INT", "both match")
	mismatch[struct{ *audit }](t, "author STRING", "embed it by value")
	mismatch[point](t, "x INT, y STRING", `column "y" (field Y)`)
	mismatch[int](t, "x INT, y INT", "cannot hold 2 columns")
	mismatch[int64](t, "t TIMESTAMP(3)", "TIMESTAMP(3)")
	mismatch[[]point](t, "a ARRAY<ROW<x INT, y DATE>>", "field Y")
	mismatch[loop](t, "n INT", "cyclic")
}

func TestEncodeOnlyIgnoresOtherColumns(t *testing.T) {
	fields := columns(t, "x TINYINT NOT NULL, y INT")
	structs, err := govalue.NewEncoder[point](fields)
	require.NoError(t, err)
	fromStruct, err := structs.EncodeOnly([]point{{X: 999, Y: 1}}, []int{1})
	require.NoError(t, err)
	rows, err := govalue.NewEncoder[changelog.Row](fields)
	require.NoError(t, err)
	fromRow, err := rows.EncodeOnly([]changelog.Row{{nil, 1}}, []int{1})
	require.NoError(t, err)
	for _, b := range []*vec.Batch{fromStruct, fromRow} {
		got, err := decode[changelog.Row](fields, b)
		require.NoError(t, err)
		assert.Equal(t, []changelog.Row{{nil, int64(1)}}, got)
	}
}

func TestNothingMutableIsShared(t *testing.T) {
	type record struct {
		Raw  []byte
		N    *int
		Mine int `sql:"-"`
	}
	fields := columns(t, "raw BYTES, n INT")
	raw := []byte("ab")
	first, err := encode(fields, record{Raw: raw, N: new(1)}, record{Raw: raw})
	require.NoError(t, err)
	raw[0] = 'x'
	second, err := encode(fields, record{Raw: []byte("cd"), N: new(2)})
	require.NoError(t, err)

	decoder, err := govalue.NewDecoder[record](fields)
	require.NoError(t, err)
	rows, err := decoder.Decode(first, nil)
	require.NoError(t, err)
	kept, neighbour := rows[0], rows[1]
	rows[0].Mine, kept.Raw = 9, append(kept.Raw, '!')
	again, err := decoder.Decode(second, rows)
	require.NoError(t, err)

	assert.Same(t, &rows[0], &again[0])
	assert.Equal(t, []record{{Raw: []byte("cd"), N: new(2)}}, again)
	assert.Equal(t, record{Raw: []byte("ab!"), N: new(1)}, kept)
	assert.Equal(t, "ab", string(neighbour.Raw))
}

func TestEncoderIsSharedSafely(t *testing.T) {
	encoder, err := govalue.NewEncoder[changelog.Row](columns(t, "p ROW<x INT, y INT>"))
	require.NoError(t, err)
	var group sync.WaitGroup
	for _, value := range []any{point{1, 2}, &point{1, 2}, changelog.Row{1, 2}, map[string]any{"x": 1, "y": 2}} {
		group.Go(func() {
			b, err := encoder.Encode([]changelog.Row{{value}})
			if assert.NoError(t, err) {
				assert.Equal(t, string(vec.AppendItem(vec.AppendItem(nil, vec.IntValue(1)), vec.IntValue(2))), b.Columns[0].Strings[0])
			}
		})
	}
	group.Wait()
}

func TestInfer(t *testing.T) {
	for _, c := range []struct {
		value any
		want  string
	}{
		{nil, "NULL"}, {(*string)(nil), "STRING"}, {sql.NullInt64{}, "BIGINT"}, {true, "BOOLEAN"},
		{1, "INT"}, {int64(1), "BIGINT"}, {uint8(1), "SMALLINT"}, {uint64(math.MaxUint64), "DECIMAL(20, 0)"},
		{float32(1), "FLOAT"}, {changelog.NewDecimal(150, 2), "DECIMAL(3, 2)"}, {[]byte{1}, "BYTES"},
		{noon, "TIMESTAMP(9)"}, {noon.Truncate(time.Microsecond), "TIMESTAMP(6)"}, {time.Time{}, "TIMESTAMP(3)"},
		{time.Hour, "INTERVAL DAY TO SECOND"}, {[]string{}, "ARRAY<STRING>"}, {[]any{nil, 1, int64(2)}, "ARRAY<BIGINT>"},
		{[]any{1, 1.5}, "ARRAY<DOUBLE>"}, {[]any{changelog.NewDecimal(1, 2), changelog.NewDecimal(100, 0)}, "ARRAY<DECIMAL(5, 2)>"},
		{map[string][]int{"a": nil, "b": {1}}, "MAP<STRING, ARRAY<INT>>"}, {&point{}, "ROW<`X` INT, `Y` INT>"},
		{changelog.Row{"a"}, "ROW<`EXPR$0` STRING>"},
	} {
		value, inferred, err := govalue.Infer(c.value)
		require.NoError(t, err, c.want)
		assert.Equal(t, c.want, inferred.String())
		again, err := govalue.FromGo(c.value, changelog.Field{Type: inferred})
		require.NoError(t, err)
		assert.Equal(t, again, value)
	}

	type node struct{ Left, Right *node }
	ring, list := &node{}, []any{nil}
	ring.Left, ring.Right, list[0] = ring, ring, list
	for _, value := range []any{ring, list, []any{1, "a"}, struct{}{}, func() {}} {
		_, _, err := govalue.Infer(value)
		require.ErrorIs(t, err, diag.ErrBadValue, "%T", value)
	}
}
