package datagen

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

func (b *builder) random(prefix string, field changelog.Field) generator {
	b.grow(8)
	generate := b.randomValue(prefix, field.Type)
	key := prefix + "null-rate"
	rate := b.number(key, types.Double, vec.FloatValue(0)).Float()
	switch {
	case rate == 0:
		return generate
	case !(rate > 0 && rate <= 1):
		b.options.Refuse(key, errors.New("want a number from 0 to 1"))
	case field.NotNull:
		b.options.Refuse(key, errors.New("the column is NOT NULL"))
	}
	return func(d *draw) vec.Value {
		if d.Float64() < rate {
			return vec.Null
		}
		return generate(d)
	}
}

func (b *builder) randomValue(prefix string, t types.Type) generator {
	switch {
	case t.ID == changelog.TypeBoolean:
		return func(d *draw) vec.Value { return vec.IntValue(d.Int64N(2)) }
	case types.IsInteger(t):
		greatest := int64(math.MaxInt64) >> (64 - types.IntegerBits(t))
		return b.integers(prefix, t, -greatest-1, greatest, 1)
	case t.ID == changelog.TypeIntervalMonths:
		return b.integers(prefix, types.Int, 0, 120_000, 1)
	case t.ID == changelog.TypeIntervalTime:
		return b.integers(prefix, types.BigInt, 0, 100*datetime.Day/datetime.Millisecond, datetime.Millisecond)
	case types.IsFloating(t):
		return b.floats(prefix, t)
	case t.ID == changelog.TypeDecimal:
		return b.decimals(prefix, t)
	case types.IsText(t), types.IsBinary(t):
		return b.strings(prefix, t)
	case types.IsNested(t):
		return b.nested(prefix, t)
	case t.ID == changelog.TypeNull:
		return func(*draw) vec.Value { return vec.Null }
	}
	return b.times(prefix, t)
}

func (b *builder) integers(prefix string, t types.Type, least, greatest, unit int64) generator {
	low, high := b.bounds(prefix+"min", prefix+"max", t, vec.IntValue(least), vec.IntValue(greatest))
	span := uint64(high.Int() - low.Int())
	return func(d *draw) vec.Value { return vec.IntValue((low.Int() + int64(d.upTo(span))) * unit) }
}

// upTo returns a number from 0 to greatest inclusive.
func (d *draw) upTo(greatest uint64) uint64 {
	if greatest == math.MaxUint64 {
		return d.Uint64()
	}
	return d.Uint64N(greatest + 1)
}

func (b *builder) floats(prefix string, t types.Type) generator {
	greatest := math.MaxFloat64
	if t.ID == changelog.TypeFloat {
		greatest = math.MaxFloat32
	}
	low, high := b.bounds(prefix+"min", prefix+"max", t, vec.FloatValue(0), vec.FloatValue(greatest))
	return func(d *draw) vec.Value {
		share := d.Float64()
		return vec.RoundedFloat(min(max(low.Float()*(1-share)+high.Float()*share, low.Float()), high.Float()), t)
	}
}

func (b *builder) decimals(prefix string, t types.Type) generator {
	greatest, _ := decimal.Pow10(t.Precision).Add(decimal.FromInt64(-1))
	// Bounds beyond the type's range are narrowed to it.
	loose := types.Decimal(decimal.MaxDigits, t.Scale)
	lowest, highest := b.bounds(prefix+"min", prefix+"max", loose, vec.WideValue(decimal.Int128{}), vec.WideValue(greatest))
	narrow := func(n decimal.Int128) decimal.Int128 {
		switch {
		case decimal.Fits(n, t.Precision):
			return n
		case n.Sign() < 0:
			return greatest.Neg()
		}
		return greatest
	}
	low := narrow(lowest.Wide())
	span, _ := narrow(highest.Wide()).Add(low.Neg()) // unsigned
	return func(d *draw) vec.Value {
		offset := decimal.Int128{Lo: d.upTo(span.Lo)}
		for span.Hi != 0 {
			if offset = (decimal.Int128{Hi: int64(d.upTo(uint64(span.Hi))), Lo: d.Uint64()}); offset.Hi != span.Hi || offset.Lo <= span.Lo {
				break
			}
		}
		n, _ := low.Add(offset)
		return vec.DecimalValue(n, t)
	}
}

func (b *builder) length(prefix string, fallback, greatest int) int {
	n := b.options.Int(prefix+"length", int64(min(fallback, greatest)))
	if n < 0 || n > int64(greatest) {
		b.options.Refuse(prefix+"length", fmt.Errorf("want a number from 0 to %d", greatest))
		return 0
	}
	return int(n)
}

func (b *builder) strings(prefix string, t types.Type) generator {
	length := b.length(prefix, cmp.Or(t.Precision, defaultStringLength), min(cmp.Or(t.Precision, greatestLength), greatestLength))
	varying := b.options.Bool(prefix+"var-len", false)
	if t.ID == changelog.TypeChar || t.ID == changelog.TypeBinary {
		if varying {
			b.options.Refuse(prefix+"var-len", fmt.Errorf("%s has a fixed length", t))
		}
		if length != min(t.Precision, greatestLength) {
			b.options.Refuse(prefix+"length", fmt.Errorf("%s has a fixed length", t))
		}
	}
	b.grow(length)
	text := types.IsText(t)
	return func(d *draw) vec.Value {
		n := length
		if varying && n > 0 {
			n = 1 + d.IntN(n)
		}
		value := slices.Grow(d.arena.Begin(), n+8)
		for len(value) < n {
			value = binary.LittleEndian.AppendUint64(value, d.Uint64())
		}
		if value = value[:n]; text {
			for i, c := range value {
				value[i] = "0123456789abcdef"[c%16]
			}
		}
		return vec.StringValue(d.arena.Finish(value))
	}
}

func (b *builder) times(prefix string, t types.Type) generator {
	var past time.Duration
	if types.IsTimestamp(t) {
		past = b.options.Duration(prefix+"max-past", 0)
	}
	return func(d *draw) vec.Value {
		at := d.now.Add(-time.Duration(d.upTo(uint64(past)))).Truncate(time.Millisecond)
		wall := datetime.WallClock(at.In(b.zone)).Truncate(t.Precision)
		switch t.ID {
		case changelog.TypeDate:
			return vec.IntValue(datetime.FloorDiv(wall.Micros(), datetime.Day))
		case changelog.TypeTime:
			return vec.IntValue(datetime.FloorMod(wall.Micros(), datetime.Day))
		case changelog.TypeTimestamp:
			return vec.StampValue(wall, t.Precision)
		}
		return vec.StampValue(datetime.Instant(at), t.Precision)
	}
}

func (b *builder) nested(prefix string, t types.Type) generator {
	var items []generator
	repeats := 1
	if t.ID != changelog.TypeRow {
		repeats = b.length(prefix, defaultCollectionLength, greatestLength)
	}
	defer func(outer int) { b.copies = outer }(b.copies)
	b.copies = int(min(int64(b.copies)*int64(repeats), greatestRow))
	switch t.ID {
	case changelog.TypeRow:
		for _, field := range t.Fields {
			items = append(items, b.random(prefix+field.Name+".", field))
		}
	case changelog.TypeArray:
		items = append(items, b.random(prefix+"element.", t.Fields[0]))
	case changelog.TypeMap:
		return entries(repeats, t, b.random(prefix+"key.", t.Fields[0]), b.random(prefix+"value.", t.Fields[1]))
	default:
		count := func(d *draw) vec.Value { return vec.IntValue(1 + d.Int64N(10)) }
		return entries(repeats, t, b.random(prefix+"element.", t.Fields[0]), count)
	}
	return func(d *draw) vec.Value {
		var packed []byte
		for range repeats {
			for _, item := range items {
				packed = vec.AppendItem(packed, item(d))
			}
		}
		return vec.StringValue(vec.View(packed))
	}
}

func entries(n int, t types.Type, key, value generator) generator {
	return func(d *draw) vec.Value {
		all := make([]vec.Entry, n)
		for i := range all {
			all[i] = vec.Entry{Key: key(d), Value: value(d)}
		}
		return vec.StringValue(vec.View(vec.AppendEntries(nil, all, t.Fields[0].Type)))
	}
}
