package conformance

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/blackhole"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// madeUpConnectors stand in for the built-in ones. They take any options, make up the rows of any table, and discard what is written.
func madeUpConnectors() (all []connectors.Connector) {
	accept := func(options *connectors.Options) {
		for _, key := range options.Unknown() {
			options.Lookup(key)
		}
	}
	for _, name := range []string{"filesystem", "datagen", "print", "blackhole"} {
		all = append(all, connectors.Connector{
			Name: name,
			NewSource: func(table connectors.Table) (connectors.Source, error) {
				accept(table.Options)
				return madeUpSource{table, strings.HasSuffix(table.Options.Text("format", ""), "-json")}, nil
			},
			NewSink: func(table connectors.Table) (connectors.Sink, error) {
				accept(table.Options)
				return blackhole.Connector().NewSink(table)
			},
		})
	}
	return all
}

type madeUpSource struct {
	table    connectors.Table
	updating bool
}

func (s madeUpSource) Mode() changelog.Mode {
	if s.updating {
		return changelog.Retract
	}
	return changelog.Append
}

func (madeUpSource) Bounded() bool { return true }

const madeUpRows = 7

func (s madeUpSource) Read(_ context.Context, columns []int, feed connectors.Feed) error {
	out := s.table.NewBatch(columns)
	batch := vec.Handle(out).Batch()
	add := func(kind changelog.Kind, row int) {
		for i, position := range columns {
			field := s.table.Columns[position].Field
			value := madeUpValue(field.Type, row)
			if (row+position)%5 == 4 && !field.NotNull && !types.IsTimestamp(field.Type) {
				value = vec.Null
			}
			batch.Columns[i].Append(value)
		}
		batch.EndRow(kind)
	}
	for row := range madeUpRows {
		add(changelog.Insert, row)
	}
	if s.updating {
		add(changelog.UpdateBefore, 1)
		add(changelog.UpdateAfter, madeUpRows)
		add(changelog.Delete, 2)
	}
	return feed.Emit(out)
}

// madeUpValue returns values that repeat, with some at the edge of their type. Times go mostly forward.
func madeUpValue(t changelog.Type, row int) vec.Value {
	small := []int64{1, 2, 1, 3, 2, -1, 5, 4}[row]
	switch {
	case t.ID == changelog.TypeNull:
		return vec.Null
	case t.ID == changelog.TypeBoolean:
		return vec.BoolValue(row%2 == 0)
	case types.IsInteger(t) && row == madeUpRows-1:
		return vec.IntValue(math.MinInt64 >> (64 - types.IntegerBits(t)))
	case types.IsFloating(t):
		return vec.FloatValue([]float64{1.5, 2, 1.5, math.NaN(), 0, math.Inf(-1), 1 << 100, 4}[row])
	case t.ID == changelog.TypeDecimal:
		return vec.DecimalValue(decimal.FromInt64(small), t)
	case types.IsText(t) || types.IsBinary(t):
		return vec.StringValue([]string{"a", "1", "a", `{"a":[1,{"b":null}]}`, "", "2024-02-29 10:00:00", "é%\xff", "b"}[row])
	case types.IsTimestamp(t):
		minute := []int{0, 1, 1, 7, 3, 30, 600, 601}[row]
		return vec.StampValue(datetime.Instant(time.Date(2024, 3, 31, 1, minute, 0, 0, time.UTC)), t.Precision)
	case t.ID == changelog.TypeMap:
		return vec.StringValue(string(vec.AppendEntries(nil, []vec.Entry{{Key: madeUpValue(t.Fields[0].Type, row), Value: madeUpValue(t.Fields[1].Type, row)}}, t.Fields[0].Type)))
	case t.ID == changelog.TypeMultiset:
		return vec.StringValue(string(vec.AppendEntries(nil, []vec.Entry{{Key: madeUpValue(t.Fields[0].Type, row), Value: vec.IntValue(2)}}, t.Fields[0].Type)))
	case t.ID == changelog.TypeArray || t.ID == changelog.TypeRow:
		fields := t.Fields
		if t.ID == changelog.TypeArray {
			fields = slices.Repeat(fields, row%2)
		}
		var packed []byte
		for _, field := range fields {
			packed = vec.AppendItem(packed, madeUpValue(field.Type, row))
		}
		return vec.StringValue(string(packed))
	case t.ID == changelog.TypeTime:
		return vec.IntValue(int64(row) * datetime.Second)
	}
	return vec.IntValue(small)
}
