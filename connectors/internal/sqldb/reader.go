package sqldb

import (
	"errors"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/format/scalar"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

var (
	errNotUTF8   = errors.New("it is not UTF-8")
	errTimestamp = errors.New("want a date and time from the years 0 to 9999")
)

// Reader converts the values of one column to a type. What it returns shares no memory
// with what it was given. Its errors match diag.ErrBadValue. Use it from one goroutine.
type Reader struct {
	Type changelog.Type

	locale scalar.Locale
	arena  vec.Arena
	clock  scalar.Clock
}

// NewReader returns a reader for a type that is not nested. Between readings of a clock and moments it converts in zone.
func NewReader(t changelog.Type, zone *time.Location) *Reader {
	return &Reader{Type: t, locale: scalar.Locale{Zone: zone}}
}

// Text reads a value as databases spell it. For a binary type that is the bytes themselves.
func (r *Reader) Text(text string) (vec.Value, error) {
	switch r.Type.ID {
	case changelog.TypeChar, changelog.TypeString:
		if !utf8.ValidString(text) {
			return vec.Null, scalar.Mismatch(text, &r.Type, errNotUTF8)
		}
		fallthrough
	case changelog.TypeBinary, changelog.TypeBytes:
		return vec.StringValue(r.arena.Copy(vec.ReadOnlyBytes(text))), nil
	case changelog.TypeTinyInt, changelog.TypeSmallInt, changelog.TypeInt, changelog.TypeBigInt, changelog.TypeBoolean:
		if n, ok := scalar.Integer(text); ok {
			return r.Int(n)
		}
	case changelog.TypeTimestamp:
		if vec.LayoutOf(r.Type) == vec.Int {
			if micros, ok := r.clock.Micros(text, r.Type.Precision); ok {
				return vec.IntValue(micros), nil
			}
		}
	}
	return r.locale.Parse(text, &r.Type)
}

// Int reads a whole number. As a BOOLEAN, all but zero are TRUE.
func (r *Reader) Int(n int64) (vec.Value, error) {
	switch {
	case types.IsInteger(r.Type) && types.WrapInteger(n, r.Type) == n:
		return vec.IntValue(n), nil
	case r.Type.ID == changelog.TypeBoolean:
		return vec.BoolValue(n != 0), nil
	}
	return r.locale.Parse(strconv.FormatInt(n, 10), &r.Type)
}

// Uint is [Reader.Int] for an unsigned number.
func (r *Reader) Uint(n uint64) (vec.Value, error) {
	if n <= math.MaxInt64 || r.Type.ID == changelog.TypeBoolean {
		return r.Int(int64(n))
	}
	return r.locale.Parse(strconv.FormatUint(n, 10), &r.Type)
}

// Float reads a floating-point number.
func (r *Reader) Float(f float64) (vec.Value, error) {
	if r.Type.ID == changelog.TypeDouble || r.Type.ID == changelog.TypeFloat && math.Abs(f) <= math.MaxFloat32 {
		return vec.RoundedFloat(f, r.Type), nil
	}
	return r.locale.Parse(strconv.FormatFloat(f, 'g', -1, 64), &r.Type)
}

// UTC reads a moment that is spelled as a clock in UTC shows it, as a timestamp of either kind.
func (r *Reader) UTC(text string) (vec.Value, error) {
	stamp, _, ok := datetime.ParseTimestamp(text)
	if !ok {
		return vec.Null, scalar.Mismatch(text, &r.Type, errTimestamp)
	}
	return r.Instant(stamp), nil
}

// Instant reads a moment as a timestamp of either kind.
func (r *Reader) Instant(stamp datetime.Stamp) vec.Value {
	if r.Type.ID == changelog.TypeTimestamp {
		stamp = stamp.ToWall(r.locale.Zone)
	}
	return vec.StampValue(stamp, r.Type.Precision)
}
