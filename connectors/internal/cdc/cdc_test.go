package cdc_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/internal/cdc"
	"github.com/freshet-sql/freshet/connectors/internal/cdc/cdctest"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

const options = `'hostname' = '127.0.0.1', 'username' = 'u', 'database-name' = 'd', 'table-name' = 't'`

type source struct{ *cdc.Table }

func (source) Read(context.Context, []int, connectors.Feed) error { return nil }

var connector = connectors.Connector{Name: "test", NewSource: func(declared connectors.Table) (connectors.Source, error) {
	table, err := cdc.NewTable(declared, cdc.Dialect{Port: 1})
	return source{table}, err
}}

// fixture gathers rows of one number, where a negative one is bad.
type fixture struct {
	*cdc.Changes
	t    *testing.T
	feed *cdctest.Feed
	rows cdc.Bindings[int]
}

func newFixture(t *testing.T, more string) fixture {
	f := fixture{t: t, feed: &cdctest.Feed{}}
	f.Changes = cdc.NewChanges([]connectors.SharedTable{cdctest.Declare(t, connector, "n INT", options+more)}, f.feed)
	var err error
	f.rows, err = cdc.Bind(f.Targets, cdc.Name{Database: "d", Table: "t"}, func(*cdc.Target, changelog.Field) (cdc.Cell[int], error) {
		return cdc.Cell[int]{Convert: func(n int) (vec.Value, error) {
			if n < 0 {
				return vec.Null, diag.ErrBadValue
			}
			return vec.IntValue(int64(n)), nil
		}}, nil
	})
	require.NoError(t, err)
	return f
}

func (f fixture) insert(from, to int) {
	for n := from; n < to; n++ {
		require.NoError(f.t, f.rows.Insert([]int{n}))
	}
}

func (f fixture) commit(position string) {
	require.NoError(f.t, f.Commit(func() string { return position }))
}

func TestOnlyWholeCommitsAreEmitted(t *testing.T) {
	f := newFixture(t, "")
	f.insert(0, 1)
	f.commit("a")
	f.insert(1, 2)
	savepoint := f.Mark()
	f.insert(2, 3)
	f.Rewind(savepoint)
	f.commit("b")
	f.insert(3, 4)
	held := f.Hold()
	f.insert(4, 5)
	require.NoError(t, f.Flush())
	require.Equal(t, []cdctest.Emission{{Position: "b", Changes: []string{"+I [0]", "+I [1]"}}}, f.feed.Take())

	f.Release(held)
	f.insert(0, 3*vec.BatchSize)
	require.Empty(t, f.feed.Take())
	f.commit("c")
	emissions := f.feed.Take()
	require.Len(t, emissions, 1)
	assert.Len(t, emissions[0].Changes, 1+3*vec.BatchSize)
	assert.Equal(t, "+I [3]", emissions[0].Changes[0])
}

func TestSnapshotHasAPositionOnlyAtItsEnd(t *testing.T) {
	f := newFixture(t, ", 'scan.transaction.max-size' = '1 b'")
	for n := range vec.BatchSize + 1 {
		f.insert(n, n+1)
		require.NoError(t, f.EndSnapshotRow())
	}
	require.NoError(t, f.Start("log"))
	var got []string
	for _, emission := range f.feed.Take() {
		got = append(got, fmt.Sprint(len(emission.Changes), "@", emission.Position))
	}
	assert.Equal(t, []string{fmt.Sprint(vec.BatchSize, "@"), "1@log"}, got)
}

func TestLimitCountsOpenAndHeldTransactions(t *testing.T) {
	f := newFixture(t, ", 'scan.transaction.max-size' = '1 kb'")
	f.insert(0, 50)
	f.commit("a")
	f.insert(0, 50)
	require.NoError(t, f.CheckSize())
	f.Hold()
	f.insert(0, 50)
	require.ErrorIs(t, f.CheckSize(), diag.ErrLimit)
	require.ErrorContains(t, f.CheckSize(), "scan.transaction.max-size")
}

func TestBadValueNamesItsColumnAndTable(t *testing.T) {
	err := newFixture(t, "").rows.Insert([]int{-1})
	require.ErrorIs(t, err, diag.ErrBadValue)
	require.ErrorContains(t, err, `column "n" of "d.t"`)
}

func TestMetadataThatChangesMakesAnUpsertStream(t *testing.T) {
	const key = "id INT PRIMARY KEY NOT ENFORCED, "
	assert.Equal(t, changelog.Retract, cdctest.Declare(t, connector, key+"table_name STRING METADATA", options).Source.Mode())
	assert.Equal(t, changelog.Upsert, cdctest.Declare(t, connector, key+"op_ts TIMESTAMP_LTZ(3) METADATA", options).Source.Mode())
	for columns, want := range map[string]string{
		"id INT, row_kind STRING METADATA":  "needs a PRIMARY KEY",
		key + "op_ts INT METADATA":          "cannot hold",
		key + "schema_name STRING METADATA": "unknown metadata key",
	} {
		_, err := cdctest.TryDeclare(t, connector, columns, options)
		assert.ErrorContains(t, err, want)
	}
}

func TestPatternsMatchWholeNames(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"a|b", "b", true}, {"a|b", "ab", false}, {"t_[0-9]+", "t_10", true}, {"t", "T", false},
		{"cost$usd", "cost$usd", true}, {"a(", "a(", true}, {"a)|(.*", "b", false}, {`\Qa`, `\Qa`, true}, {"\xff", "a", false},
	} {
		assert.Equal(t, c.want, cdc.NewPattern(c.pattern).Matches(c.name), "%q %q", c.pattern, c.name)
	}
}
