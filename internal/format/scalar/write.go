package scalar

import (
	"encoding/base64"
	"encoding/binary"
	"math/bits"
	"strconv"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Style is how a format spells values. The zero Style is the default of Flink's csv and json formats.
type Style struct {
	// PlainDecimals keeps every digit of the scale. Otherwise 1000.00 is 1E+3.
	PlainDecimals bool
	// ISO puts a T between date and time.
	ISO bool
}

// Append writes a value that is neither NULL nor nested, without quotes.
func (s Style) Append(dst []byte, v vec.Value, t *types.Type) []byte {
	switch t.ID {
	case changelog.TypeChar, changelog.TypeString:
		return append(dst, v.Text()...)
	case changelog.TypeBoolean:
		return strconv.AppendBool(dst, v.Bool())
	case changelog.TypeFloat, changelog.TypeDouble:
		return decimal.AppendFloat(dst, v.Float(), types.FloatBits(*t))
	case changelog.TypeDecimal:
		if s.PlainDecimals {
			return decimal.Append(dst, v.Wide(), t.Scale)
		}
		return AppendBigDecimal(dst, v.Wide(), t.Scale, true)
	case changelog.TypeBinary, changelog.TypeBytes:
		return base64.StdEncoding.AppendEncode(dst, vec.ReadOnlyBytes(v.Text()))
	case changelog.TypeDate:
		return datetime.AppendDate(dst, v.Int())
	case changelog.TypeTime:
		return datetime.AppendTime(dst, v.Int(), datetime.Shortest)
	case changelog.TypeTimestamp:
		return datetime.AppendTimestamp(dst, v.Stamp(), s.separator(), datetime.Shortest)
	case changelog.TypeTimestampLTZ:
		return append(datetime.AppendTimestamp(dst, v.Stamp(), s.separator(), datetime.Shortest), 'Z')
	case changelog.TypeIntervalTime:
		if v.Int()%datetime.Millisecond != 0 {
			return decimal.Append(dst, v.Wide(), milliseconds.Scale)
		}
		return strconv.AppendInt(dst, v.Int()/datetime.Millisecond, 10)
	}
	return strconv.AppendInt(dst, v.Int(), 10)
}

func (s Style) separator() byte {
	if s.ISO {
		return 'T'
	}
	return ' '
}

// StampWriter writes a column of microsecond timestamps as [Style.Append] does, less the Z.
// It remembers the last second that it wrote, since neighbouring rows mostly share one.
type StampWriter struct {
	start int64
	text  []byte
}

// Append writes one timestamp. The style must be the same in every call.
func (w *StampWriter) Append(dst []byte, micros int64, style Style) []byte {
	if uint64(micros-w.start) >= uint64(datetime.Second) || w.text == nil {
		w.start = micros - datetime.FloorMod(micros, datetime.Second)
		w.text = datetime.AppendTimestamp(w.text[:0], datetime.FromMicros(w.start), style.separator(), 0)
	}
	dst = append(dst, w.text...)
	fraction := uint32(micros - w.start)
	if fraction == 0 {
		return dst
	}
	milli, micro := fraction/1000, fraction%1000
	dst = append(dst, '.', '0'+byte(milli/100), '0'+byte(milli/10%10), '0'+byte(milli%10))
	if micro != 0 {
		dst = append(dst, '0'+byte(micro/100), '0'+byte(micro/10%10), '0'+byte(micro%10))
	}
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

// AppendInt is [strconv.AppendInt] in base 10. It makes up to eight digits at once, with no branch on how many.
func AppendInt(dst []byte, n int64) []byte {
	if uint64(n-1) >= 1e8-1 || cap(dst)-len(dst) < 8 {
		return strconv.AppendInt(dst, n, 10)
	}
	// Each step splits every lane in two, dividing by way of a multiplication.
	word := uint64(n)/1e4 | uint64(n)%1e4<<32
	high := word * 10486 >> 20 & 0x0000007f0000007f
	word = high | (word-100*high)<<16
	high = word * 103 >> 10 & 0x000f000f000f000f
	word = high | (word-10*high)<<8
	leading := bits.TrailingZeros64(word) / 8
	binary.LittleEndian.PutUint64(dst[len(dst):len(dst)+8], (word+zeros)>>(8*leading&63))
	return dst[:len(dst)+8-leading]
}

// AppendBigDecimal writes a number as Java's BigDecimal does, after dropping its trailing zeros if
// strip is set: with an exponent when the scale is negative or the number is below 10^-6.
func AppendBigDecimal(dst []byte, unscaled decimal.Int128, scale int, strip bool) []byte {
	if strip && unscaled.Sign() == 0 {
		return append(dst, '0')
	}
	for strip {
		shorter, last := unscaled.QuoRem64(10)
		if strip = last == 0; strip {
			unscaled, scale = shorter, scale-1
		}
	}
	if scale >= 0 && scale <= 6 {
		return decimal.Append(dst, unscaled, scale)
	}
	var buffer [decimal.MaxDigits + 1]byte
	digits := decimal.Append(buffer[:0], unscaled.Abs(), 0)
	exponent := len(digits) - 1 - scale
	if scale >= 0 && exponent >= -6 {
		return decimal.Append(dst, unscaled, scale)
	}
	if dst = append(decimal.Append(dst, unscaled, len(digits)-1), 'E'); exponent > 0 {
		dst = append(dst, '+')
	}
	return strconv.AppendInt(dst, int64(exponent), 10)
}
