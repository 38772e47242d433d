package function

import (
	"strconv"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/function/chars"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

func toText(from, to changelog.Type) converter {
	return func(r *row, v vec.Value) (vec.Value, error) {
		text := v.Text()
		if !types.IsText(from) {
			text = r.arena.Finish(r.appendText(r.arena.Begin(), v, from))
		}
		if to.Precision == 0 {
			return vec.StringValue(text), nil
		}
		text = chars.Prefix(text, to.Precision)
		if to.ID == changelog.TypeChar {
			return r.padded(text, ' ', to.Precision-chars.Count(text))
		}
		return vec.StringValue(text), nil
	}
}

func toBinary(to changelog.Type) converter {
	return func(r *row, v vec.Value) (vec.Value, error) {
		if to.Precision == 0 {
			return v, nil
		}
		raw := v.Text()[:min(len(v.Text()), to.Precision)]
		if to.ID == changelog.TypeBinary {
			return r.padded(raw, 0, to.Precision-len(raw))
		}
		return vec.StringValue(raw), nil
	}
}

func (r *row) padded(text string, pad byte, n int) (vec.Value, error) {
	if err := checkSize(len(text) + n); err != nil {
		return vec.Null, err
	}
	built := append(r.arena.Begin(), text...)
	for range n {
		built = append(built, pad)
	}
	return r.finish(built)
}

// appendText spells a value as CAST to STRING does.
func (r *row) appendText(dst []byte, v vec.Value, t changelog.Type) []byte {
	switch {
	case v.IsNull():
		return append(dst, "NULL"...)
	case types.IsInteger(t):
		return strconv.AppendInt(dst, v.Int(), 10)
	case types.IsFloating(t):
		return decimal.AppendFloat(dst, v.Float(), types.FloatBits(t))
	case types.IsBinary(t):
		return appendValidUTF8(dst, v.Text())
	case types.IsTimestamp(t):
		return datetime.AppendTimestamp(dst, r.wallClock(v, t), ' ', t.Precision)
	case types.IsNested(t):
		return r.appendNested(dst, v.Text(), t)
	}
	switch t.ID {
	case changelog.TypeBoolean:
		return append(dst, [...]string{"FALSE", "TRUE"}[vec.Bit(v.Bool())]...)
	case changelog.TypeDecimal:
		return decimal.Append(dst, v.Wide(), t.Scale)
	case changelog.TypeDate:
		return datetime.AppendDate(dst, v.Int())
	case changelog.TypeTime:
		return datetime.AppendTime(dst, v.Int(), t.Precision)
	case changelog.TypeIntervalMonths, changelog.TypeIntervalTime:
		return appendInterval(dst, v.Int(), t)
	}
	return append(dst, v.Text()...)
}

func (r *row) appendNested(dst []byte, packed string, t changelog.Type) []byte {
	brackets := "{}"
	switch t.ID {
	case changelog.TypeArray:
		brackets = "[]"
	case changelog.TypeRow:
		brackets = "()"
	}
	dst = append(dst, brackets[0])
	for i := 0; packed != ""; i++ {
		if i%2 == 1 && brackets == "{}" {
			dst = append(dst, '=')
		} else if i > 0 {
			dst = append(dst, ", "...)
		}
		var item vec.Value
		item, packed = vec.NextItem(packed)
		dst = r.appendText(dst, item, vec.ItemType(t, i))
	}
	return append(dst, brackets[1])
}

// appendValidUTF8 puts U+FFFD in place of each byte that is not part of a character.
func appendValidUTF8(dst []byte, raw string) []byte {
	if utf8.ValidString(raw) {
		return append(dst, raw...)
	}
	for _, c := range raw {
		dst = utf8.AppendRune(dst, c)
	}
	return dst
}

// textParser returns nil for a type that no string casts to.
func textParser(to changelog.Type) func(r *row, text string) (vec.Value, bool) {
	if !isNumberLike(to) && !isDatetime(to) {
		return nil
	}
	return func(r *row, text string) (vec.Value, bool) {
		switch to.ID {
		case changelog.TypeBoolean:
			truth, ok := parseBoolean(text)
			return vec.BoolValue(truth), ok
		case changelog.TypeDecimal:
			unscaled, err := decimal.Parse(trimControls(text), to.Precision, to.Scale)
			return vec.DecimalValue(unscaled, to), err == nil
		case changelog.TypeFloat, changelog.TypeDouble:
			f, ok := parseFloat(text, types.FloatBits(to))
			return vec.FloatValue(f), ok
		case changelog.TypeDate:
			days, ok := parseDate(text)
			return vec.IntValue(days), ok
		case changelog.TypeTime:
			micros, ok := parseTime(text)
			return timeValue(micros, to), ok
		case changelog.TypeTimestamp, changelog.TypeTimestampLTZ:
			wall, ok := parseTimestamp(text)
			return r.fromWallClock(wall, to), ok
		}
		n, ok := parseInteger(text, to)
		return vec.IntValue(n), ok
	}
}
