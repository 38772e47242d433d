package datagen

import (
	"context"
	"errors"
	"slices"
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

func generate(ctx context.Context, fields []changelog.Field, options ft.Options) ([]string, error) {
	table, out := ft.Table(fields, options), &ft.Output{}
	s, err := Connector().NewSource(table)
	if err = errors.Join(err, table.Options.Err()); err == nil {
		err = s.Read(ctx, ft.All(len(fields)), ft.Feed(out))
	}
	return out.Rows(), err
}

func TestTheShortestSequenceEndsTheTable(t *testing.T) {
	rows, err := generate(t.Context(), ft.Fields("a b", types.Decimal(5, 1), types.String), ft.Options{
		"fields.a.kind": "sequence", "fields.a.start": "-1", "fields.a.end": "1",
		"fields.b.kind": "sequence", "fields.b.start": "5", "fields.b.end": "99",
	})
	require.NoError(t, err)
	assert.Equal(t, []string{`-1.0|"5"`, `0.0|"6"`, `1.0|"7"`}, rows)
}

// resumedFeed starts at a position.
type resumedFeed struct {
	connectors.Feed
	position string
	caughtUp bool
}

func (f *resumedFeed) Position() string { return f.position }
func (f *resumedFeed) CaughtUp()        { f.caughtUp = true }

func (f *resumedFeed) EmitAt(position string, batches ...connectors.Batch) error {
	f.position = position
	return f.Feed.EmitAt(position, batches...)
}

func TestResuming(t *testing.T) {
	for _, test := range []struct {
		from, rate, to string
		rows           []string
		paced          bool
	}{
		{"", "100", "3", []string{"5", "6", "7"}, false},
		{"2", "1", "3", []string{"7"}, true},
		{"4", "100", "4", nil, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			s, err := Connector().NewSource(ft.Table(ft.Fields("a", types.Int), ft.Options{
				"fields.a.kind": "sequence", "fields.a.start": "5", "fields.a.end": "99", "number-of-rows": "3", "rows-per-second": test.rate,
			}))
			require.NoError(t, err)
			out := new(ft.Output)
			feed := &resumedFeed{Feed: ft.Feed(out), position: test.from}
			require.NoError(t, s.Read(t.Context(), []int{0}, feed))
			assert.Equal(t, test.rows, out.Rows())
			assert.Equal(t, test.to, feed.position)
			assert.Equal(t, test.paced, feed.caughtUp)

			feed.position = "-1"
			require.ErrorContains(t, s.Read(t.Context(), []int{0}, feed), "not a number of rows")
		})
	}
}

func TestRandomValues(t *testing.T) {
	for _, test := range []struct {
		t        types.Type
		options  ft.Options
		pattern  string
		distinct int // at least
	}{
		{types.Boolean, nil, `TRUE|FALSE`, 2},
		{types.BigInt, nil, `-?\d+`, 400},
		{types.TinyInt, ft.Options{"min": "-1", "max": "1", "null-rate": "0.5"}, `-1|0|1|NULL`, 4},
		{types.Float, ft.Options{"min": "2", "max": "2.9"}, `2\.\d+`, 400},
		{types.Decimal(3, 2), ft.Options{"min": "9.97", "max": "100"}, `9\.9[789]`, 3},
		{types.Decimal(38, 0), ft.Options{"min": "-9e37"}, `-?\d{25,38}`, 400},
		{types.String, nil, `"[0-9a-f]{100}"`, 400},
		{types.Type{ID: changelog.TypeString, Precision: 3}, ft.Options{"var-len": "true"}, `"[0-9a-f]{1,3}"`, 100},
		{types.Bytes, ft.Options{"length": "2"}, `x'[0-9a-f]{4}'`, 400},
		{types.Date, nil, `2000-01-01`, 1},
		{types.Timestamp(0), ft.Options{"max-past": "9 s"}, `1999-12-31 23:59:5\d|2000-01-01 00:00:00`, 9},
		{types.Array(types.Int), ft.Options{"element.min": "7", "element.max": "7"}, `\[7, 7, 7\]`, 1},
		{types.Map(types.String, types.Boolean), ft.Options{"length": "1", "key.length": "1"}, `\{.=(TRUE|FALSE)\}`, 20},
		{types.Row(ft.Fields("x", types.Int)...), ft.Options{"x.null-rate": "1"}, `\(NULL\)`, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			options := ft.Options{"number-of-rows": "500"}
			for key, value := range test.options {
				options["fields.v."+key] = value
			}
			rows, err := generate(t.Context(), ft.Fields("v", test.t), options)
			require.NoError(t, err)
			require.Len(t, rows, 500)
			for _, row := range rows {
				require.Regexp(t, "^("+test.pattern+")$", row)
			}
			slices.Sort(rows)
			assert.GreaterOrEqual(t, len(slices.Compact(rows)), test.distinct, test.t)
		})
	}
}

func TestRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second+100*time.Millisecond)
		defer cancel()
		rows, err := generate(ctx, ft.Fields("v", types.Int), ft.Options{"rows-per-second": "5"})
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Len(t, rows, 51)
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, options := range map[string]ft.Options{
		"above zero":                       {"rows-per-second": "0"},
		"'fields.n.end' is missing":        {"fields.n.kind": "sequence", "fields.n.start": "1"},
		"less than 'fields.n.min'":         {"fields.n.min": "2", "fields.n.max": "1"},
		"out of range":                     {"fields.n.max": "3000000000"},
		"from 0 to 1":                      {"fields.n.null-rate": "2"},
		"no sequence of DATE":              {"fields.d.kind": "sequence"},
		`unknown option "fields.n.length"`: {"fields.n.length": "2"},
	} {
		_, err := generate(t.Context(), ft.Fields("n d", types.Int, types.Date), options)
		require.ErrorContains(t, err, want)
	}
}
