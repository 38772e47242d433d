package avro

import (
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	av "github.com/twmb/avro"
	"github.com/twmb/avro/atype"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

const (
	// localPrefix turns the logical type of an instant into that of a wall clock's time.
	localPrefix    = "local-"
	nanosPerSecond = 1_000_000_000
)

// scalar returns nil if the types do not go together. A plain integer that stands for a time counts milliseconds.
func (b *binder) scalar(n *av.SchemaNode, t types.Type) *binding {
	logical := strings.TrimPrefix(n.LogicalType, localPrefix)
	integer, floating := n.Type == atype.Int || n.Type == atype.Long, n.Type == atype.Float || n.Type == atype.Double
	sized := n.Type == atype.Bytes || n.Type == atype.Fixed
	switch {
	case n.Type == atype.Boolean && t.ID == changelog.TypeBoolean:
		return boolean()
	case integer && types.IsInteger(t), integer && t.ID == changelog.TypeDate && (logical == "" || logical == atype.Date):
		return whole(t)
	case integer && t.ID == changelog.TypeTime && slices.Contains([]string{"", atype.TimeMillis, atype.TimeMicros}, logical):
		return timeOfDay(t, perSecond(logical))
	case n.Type == atype.Long && types.IsTimestamp(t) && (logical == "" || strings.HasPrefix(logical, "timestamp-")):
		return timestamp(t, perSecond(logical))
	case types.IsFloating(t) && (floating || integer && logical == "" && !b.writing):
		return float(t)
	case sized && logical == atype.Decimal && t.ID == changelog.TypeDecimal:
		return exact(n, t)
	case types.IsText(t) && (n.Type == atype.String || n.Type == atype.Enum || sized && (logical == "" || logical == atype.UUID)):
		return b.text()
	case types.IsBinary(t) && (sized || n.Type == atype.String):
		return b.binary()
	}
	return nil
}

func perSecond(logical string) int64 {
	switch {
	case strings.HasSuffix(logical, "-nanos"):
		return nanosPerSecond
	case strings.HasSuffix(logical, "-micros"):
		return 1_000_000
	}
	return 1000
}

func boolean() *binding {
	return &binding{
		goType: reflect.TypeFor[bool](),
		read:   func(from reflect.Value) (vec.Value, error) { return vec.BoolValue(from.Bool()), nil },
		write: func(to reflect.Value, v vec.Value) error {
			to.SetBool(v.Bool())
			return nil
		},
	}
}

// counted is the binding of a type that Avro stores as an integer. The conversions report whether the value is in range.
func counted(t types.Type, read func(int64) (vec.Value, bool), write func(vec.Value) (int64, bool)) *binding {
	return &binding{
		goType: reflect.TypeFor[int64](),
		read: func(from reflect.Value) (vec.Value, error) {
			if v, ok := read(from.Int()); ok {
				return v, nil
			}
			return vec.Null, badValue("%d is out of range for %s", from.Int(), t)
		},
		write: func(to reflect.Value, v vec.Value) error {
			n, ok := write(v)
			if to.SetInt(n); !ok {
				return badValue("the %s is out of range for its Avro type", t)
			}
			return nil
		},
	}
}

func whole(t types.Type) *binding {
	width := t
	if t.ID == changelog.TypeDate {
		width = types.Int
	}
	return counted(t,
		func(n int64) (vec.Value, bool) { return vec.IntValue(n), types.WrapInteger(n, width) == n },
		func(v vec.Value) (int64, bool) { return v.Int(), true })
}

func timeOfDay(t types.Type, perSecond int64) *binding {
	unit, step := datetime.Second/perSecond, int64(decimal.Pow10(max(6-t.Precision, 0)).Lo)
	return counted(t,
		func(n int64) (vec.Value, bool) {
			return vec.IntValue(n * unit / step * step), n >= 0 && n < datetime.Day/unit
		},
		func(v vec.Value) (int64, bool) { return v.Int() / unit, true })
}

// timestamp applies no time zone: a TIMESTAMP that is stored as an instant is that instant in UTC.
func timestamp(t types.Type, perSecond int64) *binding {
	const mostSeconds = math.MaxInt64/datetime.Second - 1
	nanos := nanosPerSecond / perSecond
	return counted(t,
		func(n int64) (vec.Value, bool) {
			s := datetime.Stamp{Seconds: datetime.FloorDiv(n, perSecond), Nanos: int32(datetime.FloorMod(n, perSecond) * nanos)}
			return vec.StampValue(s, t.Precision), s.Seconds <= mostSeconds && s.Seconds >= -mostSeconds
		},
		func(v vec.Value) (int64, bool) {
			s := v.Stamp()
			n := s.Seconds*perSecond + int64(s.Nanos)/nanos
			return n, datetime.FloorDiv(n, perSecond) == s.Seconds
		})
}

func float(t types.Type) *binding {
	return &binding{
		goType: reflect.TypeFor[float64](),
		read: func(from reflect.Value) (vec.Value, error) {
			f := from.Float()
			if v := vec.RoundedFloat(f, t); math.IsInf(v.Float(), 0) == math.IsInf(f, 0) {
				return v, nil
			}
			return vec.Null, badValue("%g is out of range for %s", f, t)
		},
		write: func(to reflect.Value, v vec.Value) error {
			to.SetFloat(v.Float())
			return nil
		},
	}
}

func (b *binder) text() *binding {
	return &binding{
		goType: reflect.TypeFor[string](),
		read: func(from reflect.Value) (vec.Value, error) {
			text := from.String()
			if !utf8.ValidString(text) {
				return vec.Null, badValue("%+q is not UTF-8", text[:min(len(text), 100)])
			}
			return vec.StringValue(b.arena.Copy(vec.ReadOnlyBytes(text))), nil
		},
		write: func(to reflect.Value, v vec.Value) error {
			to.SetString(v.Text())
			return nil
		},
	}
}

func (b *binder) binary() *binding {
	return &binding{
		goType: reflect.TypeFor[[]byte](),
		read:   func(from reflect.Value) (vec.Value, error) { return vec.StringValue(b.arena.Copy(from.Bytes())), nil },
		write: func(to reflect.Value, v vec.Value) error {
			to.Grow(1) // nil would be taken for null
			to.SetBytes(append(to.Bytes()[:0], v.Text()...))
			return nil
		},
	}
}

// rawDecimals keeps the library from making a big.Rat of each decimal, which [exact] has no use for.
func rawDecimals() av.SchemaOpt { return av.CustomType{LogicalType: atype.Decimal} }

// exact is the binding of a decimal, which Avro stores unscaled, in big-endian two's complement.
func exact(n *av.SchemaNode, t types.Type) *binding {
	return &binding{
		goType: reflect.TypeFor[[]byte](),
		read: func(from reflect.Value) (vec.Value, error) {
			unscaled, fits := fromComplement(from.Bytes())
			unscaled, rescaled := decimal.Rescale(unscaled, n.Scale, t.Scale)
			if v := vec.DecimalValue(unscaled, t); fits && rescaled && !v.IsNull() {
				return v, nil
			}
			return vec.Null, badValue("the decimal is out of range for %s", t)
		},
		write: func(to reflect.Value, v vec.Value) error {
			unscaled, rescaled := decimal.Rescale(v.Wide(), t.Scale, n.Scale)
			if !rescaled || !decimal.Fits(unscaled, min(n.Precision, mostDigits)) {
				return badValue("%s is out of range for Avro's decimal(%d, %d)", decimal.Append(nil, v.Wide(), t.Scale), n.Precision, n.Scale)
			}
			to.SetBytes(appendComplement(to.Bytes()[:0], unscaled, n.Size))
			return nil
		},
	}
}

const (
	mostDigits = 38
	wideSize   = 16
)

// signByte returns the byte that extends a number to the left.
func signByte(number []byte) byte {
	if len(number) == 0 {
		return 0
	}
	return byte(int8(number[0]) >> 7)
}

func shortest(number []byte) []byte {
	for len(number) > 1 && number[0] == signByte(number[1:]) {
		number = number[1:]
	}
	return number
}

func fromComplement(number []byte) (_ decimal.Int128, fits bool) {
	if number = shortest(number); len(number) > wideSize {
		return decimal.Int128{}, false
	}
	var wide [wideSize]byte
	for i := range wideSize - len(number) {
		wide[i] = signByte(number)
	}
	copy(wide[wideSize-len(number):], number)
	return decimal.Int128{Hi: int64(binary.BigEndian.Uint64(wide[:])), Lo: binary.BigEndian.Uint64(wide[8:])}, true
}

// appendComplement writes a number in as few bytes as it takes, but no fewer than size.
func appendComplement(dst []byte, v decimal.Int128, size int) []byte {
	var wide [wideSize]byte
	binary.BigEndian.PutUint64(wide[:], uint64(v.Hi))
	binary.BigEndian.PutUint64(wide[8:], v.Lo)
	number := shortest(wide[:])
	for range size - len(number) {
		dst = append(dst, signByte(number))
	}
	return append(dst, number...)
}
