package csvfmt

import (
	"bytes"
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/format/scalar"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// longestBare is the length above which Flink quotes a field without looking into it.
const longestBare = 24

// writer writes one file, quoting the same fields as Flink.
type writer struct {
	*dialect
	// leastSafe is the lowest character that needs no quotes.
	leastSafe rune
	// quickNumbers and quickStamps say that those values cannot contain a character of the syntax.
	quickNumbers, quickStamps bool
	stamps                    []scalar.StampWriter
	needsHeader               bool
	scratch                   []byte
}

func newWriter(d *dialect) *writer {
	w := &writer{dialect: d, leastSafe: '\n' + 1, stamps: make([]scalar.StampWriter, len(d.fields)), needsHeader: d.header == headerPresent}
	for _, r := range d.delimiter + d.quote {
		w.leastSafe = max(w.leastSafe, r+1)
	}
	w.quickNumbers = !strings.ContainsAny(d.delimiter+d.quote+d.escape, "-0123456789")
	w.quickStamps = w.quickNumbers && w.leastSafe > ' ' && d.quote != "" && !strings.ContainsAny(d.quote+d.escape, " :.")
	return w
}

func (w *writer) appendRows(dst []byte, b *vec.Batch) ([]byte, error) {
	if w.needsHeader {
		for _, field := range w.fields {
			dst = appendCharacter(w.appendText(dst, field.Name), w.delimiter)
		}
		dst, w.needsHeader = append(dst[:len(dst)-len(w.delimiter)], '\n'), false
	}
	for row := range b.Len {
		dst = append(w.appendRow(dst, b, row), '\n')
	}
	return dst, nil
}

func (w *writer) appendRow(dst []byte, b *vec.Batch, row int) []byte {
	start := len(dst)
	for i, values := range b.Columns {
		if i > 0 {
			dst = appendCharacter(dst, w.delimiter)
		}
		switch t := &w.fields[i].Type; {
		case values.IsNull(row):
			dst = append(dst, w.null...)
		case t.ID == changelog.TypeString:
			dst = w.appendText(dst, values.Strings[row])
		case (t.ID == changelog.TypeBigInt || t.ID == changelog.TypeInt) && w.quickNumbers:
			dst = scalar.AppendInt(dst, values.Ints[row])
		case t.ID == changelog.TypeTimestamp && values.Layout == vec.Int && w.quickStamps:
			dst = appendCharacter(w.stamps[i].Append(appendCharacter(dst, w.quote), values.Ints[row], scalar.Style{}), w.quote)
		default:
			dst = w.appendValue(dst, values.Get(row), t)
		}
	}
	if len(dst)-start == (len(w.fields)-1)*len(w.delimiter) && w.blankIsSkipped() {
		dst = append(append(dst, w.quote...), w.quote...)
	}
	return dst
}

// blankIsSkipped reports whether a reader would pass over a row whose fields are all empty and unquoted.
func (w *writer) blankIsSkipped() bool {
	return w.header == headerPresent || (len(w.fields) == 1 && (w.comments || !types.IsText(w.fields[0].Type)))
}

// appendCharacter is append without the cost of a call for a single byte.
func appendCharacter(dst []byte, character string) []byte {
	if len(character) == 1 {
		return append(dst, character[0])
	}
	return append(dst, character...)
}

func (w *writer) appendValue(dst []byte, v vec.Value, t *types.Type) []byte {
	w.scratch = w.spell(w.scratch[:0], v, t)
	text := vec.View(w.scratch)
	if (types.IsNumeric(*t) || t.ID == changelog.TypeBoolean) && !strings.ContainsAny(text, w.delimiter) && !w.hasEscapes(text) {
		return append(dst, text...)
	}
	return w.appendText(dst, text)
}

func (w *writer) spell(dst []byte, v vec.Value, t *types.Type) []byte {
	if v.IsNull() {
		return append(dst, w.null...)
	}
	if types.IsNested(*t) {
		for i, item := range vec.Items(v.Text()) {
			if i > 0 {
				dst = append(dst, w.elementDelimiter...)
			}
			dst = w.spell(dst, item, &t.Fields[i%len(t.Fields)].Type)
		}
		return dst
	}
	start := len(dst)
	dst = scalar.Style{PlainDecimals: w.plainDecimals}.Append(dst, v, t)
	if t.ID == changelog.TypeDecimal && w.plainDecimals && t.Scale > 0 {
		dst = bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte("."))
	}
	if types.IsNumeric(*t) && w.locale.DecimalComma() {
		if point := bytes.IndexByte(dst[start:], '.'); point >= 0 {
			dst[start+point] = ','
		}
	}
	return dst
}

func (w *writer) appendText(dst []byte, text string) []byte {
	if w.quote == "" {
		if w.escape == "" {
			return append(dst, text...)
		}
		return w.appendEscaped(dst, text)
	}
	if !w.needsQuotes(text) {
		return append(dst, text...)
	}
	if dst = appendCharacter(dst, w.quote); w.hasEscapes(text) {
		dst = w.appendEscaped(dst, text)
	} else {
		dst = append(dst, text...)
	}
	return appendCharacter(dst, w.quote)
}

func (w *writer) hasEscapes(text string) bool {
	return (w.quote != "" && strings.Contains(text, w.quote)) || (w.escape != "" && strings.Contains(text, w.escape))
}

func (w *writer) needsQuotes(text string) bool {
	const highBits = 0x8080808080808080
	if len(text) > longestBare && (vec.Uint64At(text, 0)|vec.Uint64At(text, 8)|vec.Uint64At(text, 16))&highBits == 0 {
		return true // its first characters are single bytes
	}
	characters := 0
	for _, r := range text {
		if characters++; r < w.leastSafe || r == '\r' || characters > longestBare {
			return true
		}
	}
	return strings.Contains(text, cmp.Or(w.escape, `\`)) ||
		(w.comments && strings.HasPrefix(strings.TrimLeft(text, " "), "#"))
}

// appendEscaped doubles quotes and escape characters. Without quotes, it escapes what would end the field.
func (w *writer) appendEscaped(dst []byte, text string) []byte {
	for text != "" {
		_, size := utf8.DecodeRuneInString(text)
		character := text[:size]
		switch {
		case character == w.quote || character == w.escape:
			dst = append(dst, character...)
		case w.quote == "" && (character == w.delimiter || isLineEnd(text[0])):
			dst = append(dst, w.escape...)
		}
		dst, text = append(dst, character...), text[size:]
	}
	return dst
}
