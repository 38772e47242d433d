package govalue_test

import (
	"database/sql"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/govalue"
	"github.com/freshet-sql/freshet/internal/vec"
)

type bid struct {
	Auction, Bidder int64
	Price           float64
	Channel         string
	At              time.Time
}

// wrappedBid holds the same columns in types that have no kernel.
type wrappedBid struct {
	Auction, Bidder sql.NullInt64
	Price           float32
	Channel         sql.NullString
	At              sql.NullTime
}

// converters returns functions that take a full batch of bids from Ts and back.
func converters[T any](t testing.TB) (encodeAll, decodeAll func()) {
	fields := columns(t, "auction BIGINT, bidder BIGINT, price DOUBLE, channel STRING, at TIMESTAMP(3)")
	bids := make([]bid, vec.BatchSize)
	for i := range bids {
		bids[i] = bid{int64(i), int64(i * 7), float64(i) / 4, "web", noon.Add(time.Duration(i) * time.Second)}
	}
	b, err := encode(fields, bids...)
	require.NoError(t, err)
	rows, err := decode[T](fields, b)
	require.NoError(t, err)
	encoder, err := govalue.NewEncoder[T](fields)
	require.NoError(t, err)
	decoder, err := govalue.NewDecoder[T](fields)
	require.NoError(t, err)
	return func() { require.NoError(t, errorOf(encoder.Encode(rows))) },
		func() { require.NoError(t, errorOf(decoder.Decode(b, rows))) }
}

func allocatesByBatch[T any](t *testing.T) {
	encodeAll, decodeAll := converters[T](t)
	assert.Less(t, testing.AllocsPerRun(3, encodeAll), 20.0)
	assert.Less(t, testing.AllocsPerRun(3, decodeAll), 5.0)
}

func TestStructsAllocateByBatch(t *testing.T) {
	t.Run("struct", allocatesByBatch[bid])
	t.Run("pointer", allocatesByBatch[*bid])
	t.Run("sql.Null", allocatesByBatch[wrappedBid])
}

func TestManyRowsKeepTheirPlaces(t *testing.T) {
	type row struct {
		ID    int64
		Price sql.NullFloat64
	}
	fields, rows := columns(t, "id INT, price DOUBLE"), make([]row, 2*vec.BatchSize+5)
	for i := range rows {
		rows[i] = row{ID: int64(i)}
		if i%1000 != 999 {
			rows[i].Price = sql.NullFloat64{Float64: float64(i), Valid: true}
		}
	}
	b, err := encode(fields, rows...)
	require.NoError(t, err)
	got, err := decode[row](fields, b)
	require.NoError(t, err)
	require.Equal(t, rows, got)

	lists, err := decode[changelog.Row](fields, b)
	require.NoError(t, err)
	again, err := encode(fields, lists...)
	require.NoError(t, err)
	got, err = decode[row](fields, again)
	require.NoError(t, err)
	require.Equal(t, rows, got)

	rows[2050].ID = 1 << 40
	require.ErrorContains(t, errorOf(encode(fields, rows...)), "row 2051 of 2053")
}

func benchmark[T any](b *testing.B) {
	encodeAll, decodeAll := converters[T](b)
	timed := func(convertAll func()) func(*testing.B) {
		return func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				convertAll()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*vec.BatchSize), "ns/row")
		}
	}
	b.Run("encode", timed(encodeAll))
	b.Run("decode", timed(decodeAll))
}

func BenchmarkRows(b *testing.B) {
	b.Run("struct", benchmark[bid])
	b.Run("pointer", benchmark[*bid])
	b.Run("sql.Null", benchmark[wrappedBid])
	b.Run("Row", benchmark[changelog.Row])
	b.Run("map", benchmark[map[string]any])
}
