package filetable

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/format/scalar"
	"github.com/freshet-sql/freshet/internal/types"
)

// kinds is a set of the kinds of value.
type kinds uint16

const (
	plain kinds = 1 << iota // text that is nothing else
	boolean
	integer
	fraction
	date
	clock
	timestamp
	instant
	object
	array
)

// mostFields is the number of keys beyond which an object is rather a map, and stays JSON text.
const mostFields = 200

// column sums up the values seen in a column, or in a part of a nested one.
type column struct {
	name  string
	seen  kinds
	typed int // how many values were more than plain text
	texts int
	text  string // the first of those

	whole, scale int  // the most digits before and after the point, in numbers or seconds
	wide         bool // some integer is beyond BIGINT
	inexact      bool // some number would lose digits as a DOUBLE
	floating     bool // some number has an exponent, or is not finite
	ungrouped    bool // some fraction cannot be an integer with a point between its thousands

	parts  []*column
	byName map[string]*column
}

func (c *column) part(name string) *column {
	if c.byName[name] == nil {
		if c.byName == nil {
			c.byName = map[string]*column{}
		}
		c.byName[name] = &column{name: name}
		c.parts = append(c.parts, c.byName[name])
	}
	return c.byName[name]
}

func (c *column) hasTypedValues() bool { return c.typed > 0 }

func (c *column) add(kind kinds, text string) {
	if c.seen |= kind; kind != plain {
		c.typed++
	} else if c.texts++; c.texts == 1 {
		c.text = strings.Clone(text)
	}
}

// addText adds a field of CSV.
func (c *column) addText(text string, locale *scalar.Locale) {
	text = strings.TrimSpace(text)
	number := text
	if locale.DecimalComma() && !strings.Contains(text, ".") {
		number = strings.Replace(text, ",", ".", 1)
	}
	switch {
	case strings.EqualFold(text, "true") || strings.EqualFold(text, "false"):
		c.add(boolean, text)
	case text == "NaN" || text == "Infinity" || text == "-Infinity":
		c.floating, c.ungrouped = true, true
		c.add(fraction, text)
	case isNumber(number) && (!locale.DecimalComma() || !strings.Contains(text, ".")):
		c.addNumber(number)
	default:
		c.addQuoted(text, locale)
	}
}

func skipDigits(text string) string {
	for text != "" && text[0]-'0' <= 9 {
		text = text[1:]
	}
	return text
}

// isNumber refuses a leading zero or plus, which are part of a postal code or a telephone number.
func isNumber(text string) bool {
	text = strings.TrimPrefix(text, "-")
	rest := skipDigits(text)
	digits := len(text) - len(rest)
	if digits > 1 && text[0] == '0' {
		return false
	}
	if after, ok := strings.CutPrefix(rest, "."); ok {
		if rest = skipDigits(after); rest == after {
			return false
		}
	} else if digits == 0 {
		return false
	}
	if rest == "" {
		return true
	}
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && rest[0]|0x20 == 'e' && !strings.Contains(rest, "_")
}

func (c *column) addNumber(text string) {
	if strings.ContainsAny(text, "eE") {
		c.floating, c.ungrouped = true, true
		c.add(fraction, text)
		return
	}
	whole, part, pointed := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	c.whole, c.scale = max(c.whole, len(whole)), max(c.scale, len(part))
	if len(whole)+len(part) > 15 { // a DOUBLE keeps any 15 digits
		f, _ := strconv.ParseFloat(text, 64)
		c.inexact = c.inexact || strconv.FormatFloat(f, 'f', len(part), 64) != text && strconv.FormatFloat(f, 'f', -1, 64) != text
	}
	if pointed {
		c.ungrouped = c.ungrouped || len(part) != 3 || len(whole) > 3 || whole == "0"
		c.add(fraction, text)
		return
	}
	_, err := strconv.ParseInt(text, 10, 64)
	c.wide = c.wide || err != nil
	c.add(integer, text)
}

var (
	datePattern  = regexp.MustCompile(`^(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T]\d\d?:\d\d(?::\d\d(?:\.(\d{1,9}))?)?( ?(?:Z|[-+]\d\d(?::?\d\d)?))?)?$`)
	clockPattern = regexp.MustCompile(`^\d\d:\d\d:\d\d(?:\.(\d{1,3}))?$`)
)

// addQuoted adds a value that is text unless it is a date or a time.
func (c *column) addQuoted(text string, locale *scalar.Locale) {
	if text == "" {
		return
	}
	kind, t, seconds := plain, types.String, ""
	if text[0]-'0' <= 9 {
		switch day, hour := datePattern.FindStringSubmatch(text), clockPattern.FindStringSubmatch(text); {
		case hour != nil:
			kind, t, seconds = clock, types.Time(3), hour[1]
		case day == nil:
		case day[3] != "":
			kind, t, seconds = instant, types.TimestampLTZ(9), day[2]
		case day[1] != "":
			kind, t, seconds = timestamp, types.Timestamp(9), day[2]
		default:
			kind, t = date, types.Date
		}
	}
	if _, err := locale.Parse(text, &t); err != nil {
		kind = plain
	}
	c.scale = max(c.scale, len(seconds))
	c.add(kind, text)
}

// dataType returns the type of a column that is not nested.
func (c *column) dataType() changelog.Type {
	precision := (c.scale + 2) / 3 * 3
	switch c.seen {
	case boolean:
		return types.Boolean
	case integer, fraction, integer | fraction:
		return c.numericType()
	case date:
		return types.Date
	case clock:
		return types.Time(precision)
	case timestamp, date | timestamp:
		return types.Timestamp(max(precision, 3))
	case instant:
		return types.TimestampLTZ(max(precision, 3))
	}
	return types.String
}

func (c *column) numericType() changelog.Type {
	switch {
	case c.seen == integer && !c.wide:
		return types.BigInt
	case c.seen != integer && !c.inexact:
		return types.Double
	case !c.floating && c.whole+c.scale <= decimal.MaxDigits:
		return types.Decimal(decimal.MaxDigits, c.scale)
	}
	return types.String
}

// fields returns the parts of a table or an object.
func (in *inference) fields(of *column) []changelog.Field {
	fields := make([]changelog.Field, len(of.parts))
	for i, c := range of.parts {
		fields[i] = changelog.Field{Name: c.name, Type: in.typeOf(c, c.name)}
	}
	return fields
}

func (in *inference) typeOf(c *column, name string) changelog.Type {
	switch t := c.dataType(); {
	case c.seen == array:
		return types.Array(in.typeOf(c.part(""), name))
	case c.seen == object && len(c.parts) > 0 && len(c.parts) <= mostFields && in.nested+len(c.parts) <= mostColumns:
		in.nested += len(c.parts)
		return types.Row(in.fields(c)...)
	case c.seen&fraction != 0 && c.texts == 0 && !c.ungrouped && in.Options[delimiterKey] == ";" && in.hinted["csv.decimal-separator"] == "":
		in.note("the column %s is STRING, since its points may stand between thousands; if not, set 'csv.decimal-separator' = '.'", diag.Quote(name))
	case !t.Equal(types.String):
		return t
	default:
		in.explainText(c, name)
	}
	return types.String
}

var (
	commaPattern   = regexp.MustCompile(`^-?\d+,\d+$`)
	groupedPattern = regexp.MustCompile(`^-?\d{1,3}([,.' \x{a0}\x{202f}]\d{3})+([.,]\d+)?$`)
)

// explainText says why a column that looks like more is a STRING, which sorts and compares otherwise.
func (in *inference) explainText(c *column, name string) {
	var remedy string
	switch day := datePattern.FindString(c.text); {
	case day != "" && strings.IndexAny(day, "-/.") < 4:
		remedy = "; set '" + in.format + ".date-order' to 'dmy' or 'mdy'"
	case in.format == "csv" && commaPattern.MatchString(c.text):
		remedy = "; for a decimal comma set 'csv.decimal-separator' = ','"
	case in.format == "csv" && groupedPattern.MatchString(c.text):
		remedy = "; thousands separators are not read"
	case c.typed == 0 || c.typed < c.texts || c.seen == object:
		return
	}
	why := "values of several kinds, or numbers that no type can hold"
	if c.text != "" {
		why = diag.Quote(c.text)
	}
	in.note("the column %s is STRING, since it holds %s%s", diag.Quote(name), why, remedy)
}
