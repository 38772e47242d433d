// Package scalar reads and writes single values as the text formats spell them.
package scalar

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

var (
	errRange    = errors.New("it is out of range")
	errFraction = errors.New("it has a fraction")
	errNumber   = errors.New("want a plain number such as -1234.5")
	errBoolean  = errors.New("want true or false")
	errBase64   = errors.New("want base64")
	errNested   = errors.New("want a nested value")
)

// Locale settles the spellings that differ from place to place.
type Locale struct {
	// Zone is where a TIMESTAMP_LTZ without an offset was read from the clock, and
	// where a TIMESTAMP with one is to be.
	Zone *time.Location

	prefix       string // of the options, or empty if there are none to suggest
	decimalComma bool
	dateOrder    string
}

// Options are those of a table.
type Options interface {
	Choice(key string, choices ...string) string
}

// NewLocale reads 'decimal-separator' and 'date-order' of the format whose options start with prefix.
func NewLocale(options Options, prefix string, zone *time.Location) *Locale {
	return &Locale{
		Zone:         zone,
		prefix:       prefix,
		decimalComma: options.Choice(prefix+"decimal-separator", ".", ",") == ",",
		dateOrder:    options.Choice(prefix+"date-order", yearFirst, dayFirst, monthFirst),
	}
}

// DecimalComma reports whether a comma stands before the fraction of a number.
func (l *Locale) DecimalComma() bool { return l.decimalComma }

// Parse reads a value of a type that is not nested. Text comes back as it is. For other types
// surrounding spaces are ignored, and nothing at all is NULL, or for binary types empty.
func (l *Locale) Parse(text string, t *types.Type) (vec.Value, error) {
	if types.IsText(*t) {
		return vec.StringValue(text), nil
	}
	trimmed := strings.TrimSpace(text)
	if trimmed == "" && !types.IsBinary(*t) {
		return vec.Null, nil
	}
	value, err := l.parse(trimmed, t)
	if err != nil {
		return vec.Null, Mismatch(text, t, err)
	}
	return value, nil
}

// Mismatch is the error for text that is not a value of its type.
func Mismatch(text string, t *types.Type, reason error) error {
	return diag.Errorf(diag.ErrBadValue, "cannot read %s as %s: %w", diag.Quote(text), t, reason)
}

func (l *Locale) parse(text string, t *types.Type) (vec.Value, error) {
	switch t.ID {
	case changelog.TypeBoolean:
		return parseBoolean(text)
	case changelog.TypeBinary, changelog.TypeBytes:
		return parseBase64(text)
	case changelog.TypeDate:
		return l.parseDate(text)
	case changelog.TypeTime:
		return parseTime(text, t.Precision)
	case changelog.TypeTimestamp, changelog.TypeTimestampLTZ:
		return l.parseTimestamp(text, t)
	case changelog.TypeIntervalMonths:
		return Number(text, &types.Int)
	case changelog.TypeIntervalTime:
		return Number(text, &milliseconds)
	case changelog.TypeNull:
		return vec.Null, nil
	}
	if types.IsNested(*t) {
		return vec.Null, errNested
	}
	return l.parseNumber(text, t)
}

// milliseconds is how a day-time interval is spelled: its unscaled value counts microseconds.
var milliseconds = types.Decimal(decimal.MaxShortDigits, 3)

func (l *Locale) parseNumber(text string, t *types.Type) (vec.Value, error) {
	if l.decimalComma {
		if strings.Contains(text, ".") {
			return vec.Null, errors.New("want a plain number such as -1234,5")
		}
		return Number(strings.Replace(text, ",", ".", 1), t)
	}
	value, err := Number(text, t)
	if err != nil && l.prefix != "" && strings.Count(text, ",") == 1 {
		if _, withPoint := Number(strings.Replace(text, ",", ".", 1), t); withPoint == nil {
			err = fmt.Errorf("%w, or for a decimal comma set '%sdecimal-separator' = ','", err, l.prefix)
		}
	}
	return value, err
}

// Number reads a value of a numeric type, written with a decimal point. The error is a reason for [Mismatch].
func Number(text string, t *types.Type) (vec.Value, error) {
	switch t.ID {
	case changelog.TypeFloat, changelog.TypeDouble:
		return parseFloat(text, types.FloatBits(*t))
	case changelog.TypeDecimal:
		unscaled, err := decimal.Parse(text, t.Precision, t.Scale)
		if err != nil {
			return vec.Null, numberFault(err)
		}
		return vec.DecimalValue(unscaled, *t), nil
	}
	n, ok := Integer(text)
	if !ok {
		var err error
		if n, err = wholeNumber(text); err != nil {
			return vec.Null, err
		}
	}
	if types.WrapInteger(n, *t) != n {
		return vec.Null, errRange
	}
	return vec.IntValue(n), nil
}

// wholeNumber reads any spelling of an integer, such as +7, 7.0 or 7e2.
func wholeNumber(text string) (int64, error) {
	number, err := decimal.ParseExact(text)
	if err != nil {
		return 0, numberFault(err)
	}
	unscaled, scale := number.Parts()
	whole, _ := decimal.Rescale(unscaled, scale, 0)
	if back, _ := decimal.Rescale(whole, 0, scale); back != unscaled {
		return 0, errFraction
	}
	n, ok := whole.Int64()
	if !ok {
		return 0, errRange
	}
	return n, nil
}

func numberFault(err error) error {
	if errors.Is(err, decimal.ErrRange) || errors.Is(err, strconv.ErrRange) {
		return errRange
	}
	return errNumber
}

func parseFloat(text string, bits int) (vec.Value, error) {
	f, err := strconv.ParseFloat(text, bits)
	if err != nil {
		return vec.Null, numberFault(err)
	}
	if strings.Contains(text, "_") { // Go's own digit separator
		return vec.Null, errNumber
	}
	return vec.FloatValue(vec.CanonicalFloat(f)), nil
}

func parseBoolean(text string) (vec.Value, error) {
	for i, word := range [...]string{"true", "false", "t", "f", "1", "0", "yes", "no", "y", "n"} {
		if len(word) == len(text) && strings.EqualFold(text, word) {
			return vec.BoolValue(i%2 == 0), nil
		}
	}
	return vec.Null, errBoolean
}

func parseBase64(text string) (vec.Value, error) {
	decoded, err := base64.StdEncoding.AppendDecode(nil, vec.ReadOnlyBytes(text))
	if err != nil {
		return vec.Null, errBase64
	}
	return vec.StringValue(vec.View(decoded)), nil
}
