package datagen

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/format/scalar"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// The lengths of generated strings and collections.
const (
	defaultStringLength     = 100
	defaultCollectionLength = 3
	greatestLength          = 1 << 20
	greatestRow             = 16 << 20 // in bytes
)

// builder makes generators from options. A prefix such as "fields.price." starts the keys for one value.
type builder struct {
	options *connectors.Options
	zone    *time.Location
	// rows is where the table ends, which a sequence may bring forward.
	rows int64
	// rowSize is about how many bytes a row can take, and copies how often it holds the value that is being built.
	rowSize, copies int
}

// grow counts the bytes of a value.
func (b *builder) grow(size int) {
	b.rowSize = int(min(int64(b.rowSize)+int64(size)*int64(b.copies), greatestRow+1))
}

func (b *builder) column(prefix string, field changelog.Field) generator {
	if b.options.Choice(prefix+"kind", "random", "sequence") == "sequence" {
		return b.sequence(prefix, field.Type)
	}
	return b.random(prefix, field)
}

func (b *builder) sequence(prefix string, t types.Type) generator {
	b.options.Require(prefix + "start")
	b.options.Require(prefix + "end")
	counter := types.BigInt
	if types.IsInteger(t) {
		counter = t
	}
	start, end := b.bounds(prefix+"start", prefix+"end", counter, vec.IntValue(math.MinInt64), vec.IntValue(math.MaxInt64))
	if span := uint64(end.Int() - start.Int()); span < unbounded-1 {
		b.rows = min(b.rows, int64(span)+1)
	}
	var convert func(*draw, int64) vec.Value
	switch {
	case types.IsInteger(t):
		convert = func(_ *draw, n int64) vec.Value { return vec.IntValue(n) }
	case types.IsFloating(t):
		convert = func(_ *draw, n int64) vec.Value { return vec.RoundedFloat(float64(n), t) }
	case t.ID == changelog.TypeDecimal:
		convert = func(_ *draw, n int64) vec.Value {
			if unscaled, ok := decimal.Rescale(decimal.FromInt64(n), 0, t.Scale); ok {
				return vec.DecimalValue(unscaled, t)
			}
			return vec.Null
		}
	case types.IsText(t):
		convert = func(d *draw, n int64) vec.Value {
			return vec.StringValue(d.arena.Finish(strconv.AppendInt(d.arena.Begin(), n, 10)))
		}
	case types.IsBinary(t):
		convert = func(d *draw, n int64) vec.Value {
			return vec.StringValue(d.arena.Finish(binary.BigEndian.AppendUint64(d.arena.Begin(), uint64(n))))
		}
	default:
		b.options.Refuse(prefix+"kind", fmt.Errorf("there is no sequence of %s", t))
	}
	return func(d *draw) vec.Value { return convert(d, start.Int()+d.row) }
}

// bounds reads two options that are numbers of type t, in ascending order.
func (b *builder) bounds(lowKey, highKey string, t types.Type, low, high vec.Value) (_, _ vec.Value) {
	low, high = b.number(lowKey, t, low), b.number(highKey, t, high)
	if vec.Compare(low, high, t) > 0 {
		b.options.Refuse(highKey, fmt.Errorf("it is less than '%s'", lowKey))
	}
	return low, high
}

func (b *builder) number(key string, t types.Type, fallback vec.Value) vec.Value {
	text, given := b.options.Lookup(key)
	if !given {
		return fallback
	}
	value, err := scalar.Number(strings.TrimSpace(text), &t)
	if err != nil {
		b.options.Refuse(key, err)
		return fallback
	}
	return value
}
