package sqldb_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/connectors/internal/sqldb"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/govalue"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

var east = time.FixedZone("east", 2*60*60)

func TestQuotesCannotBeClosedFromInside(t *testing.T) {
	assert.Equal(t, `"a.b"."x"";--"`, sqldb.Quote("a.b", `x";--`))
	assert.Equal(t, "`a.b`.`x``;--`", sqldb.QuoteMySQL("a.b", "x`;--"))
}

func TestPostgresText(t *testing.T) {
	const refused = "refused"
	for _, c := range []struct {
		t          types.Type
		text, want string
	}{
		{types.Boolean, "t", "true"},
		{types.Boolean, "2", "true"},
		{types.TinyInt, "128", refused},
		{types.BigInt, "-9223372036854775808", "-9223372036854775808"},
		{types.Int, "7.00", "7"},
		{types.Int, "7.50", refused},
		{types.Decimal(4, 2), "NaN", refused},
		{types.Double, "-Infinity", "-Inf"},
		{types.String, " a ", " a "},
		{types.String, "\xff", refused},
		{types.Bytes, `\x00ff`, "[0 255]"},
		{types.Bytes, `\000`, refused},
		{types.Date, "infinity", refused},
		{types.Date, "0044-03-15 BC", refused},
		{types.Timestamp(3), "2024-01-31 23:00:00.123456", "2024-01-31 23:00:00.123 +0000 UTC"},
		{types.Timestamp(9), "2024-01-31 23:00:00.5", "2024-01-31 23:00:00.5 +0000 UTC"},
		{types.Timestamp(0), "2024-01-31 23:00:00+00", "2024-02-01 01:00:00 +0000 UTC"},
		{types.TimestampLTZ(0), "2024-01-31 23:00:00", "2024-01-31 21:00:00 +0000 UTC"},
		{types.Array(types.Int), "{}", "[]"},
		{types.Array(types.Int), "[0:1]={7,NULL}", "[7 <nil>]"},
		{types.Array(types.String), `{"NULL","{a,\"b\\",""}`, `[NULL {a,"b\ ]`},
		{types.Array(types.Array(types.String)), `{{a,"}"},{c,d}}`, "[[a }] [c d]]"},
		{types.Array(types.String), "{{a},{b}}", refused},
		{types.Array(types.Array(types.Int)), "{1}", refused},
		{types.Array(types.Int), "{", refused},
	} {
		value, err := sqldb.PostgresText(c.t, east)(c.text)
		if c.want == refused {
			require.ErrorIs(t, err, diag.ErrBadValue, c.text)
			continue
		}
		require.NoError(t, err, c.text)
		assert.Equal(t, c.want, fmt.Sprint(govalue.ToGo(value, c.t)), c.text)
	}
}

func TestNumbersKeepTheirValueOrAreRefused(t *testing.T) {
	_, err := sqldb.NewReader(types.BigInt, east).Uint(math.MaxUint64)
	require.ErrorIs(t, err, diag.ErrBadValue)
	_, err = sqldb.NewReader(types.Float, east).Float(1e300)
	require.ErrorIs(t, err, diag.ErrBadValue)

	value, err := sqldb.NewReader(types.Decimal(20, 0), east).Uint(math.MaxUint64)
	require.NoError(t, err)
	assert.Equal(t, "18446744073709551615", value.Wide().Big().String())
	value, err = sqldb.NewReader(types.Decimal(5, 2), east).Int(-7)
	require.NoError(t, err)
	assert.Equal(t, int64(-700), value.Int())
}

func TestTextOutlivesTheDriversBuffer(t *testing.T) {
	buffer := []byte("first")
	value, err := sqldb.NewReader(types.String, east).Text(vec.View(buffer))
	require.NoError(t, err)
	clear(buffer)
	assert.Equal(t, "first", value.Text())
}
