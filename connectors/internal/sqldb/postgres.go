package sqldb

import (
	"encoding/hex"
	"errors"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/format/scalar"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

var (
	errHex         = errors.New(`want \x and hexadecimal digits`)
	errArray       = errors.New("want an array with as many dimensions as the type")
	errNullElement = errors.New("an element is NULL")
)

// PostgresText returns a function that reads PostgreSQL's text for a value as a type, which may be an ARRAY.
// It expects the settings DateStyle = ISO and bytea_output = hex, and is otherwise like [Reader.Text].
func PostgresText(t changelog.Type, zone *time.Location) func(string) (vec.Value, error) {
	switch {
	case t.ID == changelog.TypeArray:
		element := PostgresText(types.Element(t), zone)
		return func(text string) (vec.Value, error) { return readArray(text, &t, element) }
	case types.IsBinary(t):
		return func(text string) (vec.Value, error) {
			digits, ok := strings.CutPrefix(text, `\x`)
			decoded, err := hex.DecodeString(digits)
			if !ok || err != nil {
				return vec.Null, scalar.Mismatch(text, &t, errHex)
			}
			return vec.StringValue(vec.View(decoded)), nil
		}
	}
	return NewReader(t, zone).Text
}

// readArray reads text such as {1,NULL,"a \"b\""}.
func readArray(text string, t *changelog.Type, element func(string) (vec.Value, error)) (vec.Value, error) {
	rest := text
	if strings.HasPrefix(rest, "[") { // bounds that do not start at 1, as in [0:1]={7,8}
		_, rest, _ = strings.Cut(rest, "=")
	}
	if len(rest) < 2 || rest[0] != '{' || rest[len(rest)-1] != '}' {
		return vec.Null, scalar.Mismatch(text, t, errArray)
	}
	var packed []byte
	for rest = rest[1 : len(rest)-1]; rest != ""; {
		var item string
		item, rest = cutElement(rest)
		value := vec.Null
		switch {
		case item == "NULL" && t.Fields[0].NotNull:
			return vec.Null, scalar.Mismatch(text, t, errNullElement)
		case item == "NULL":
		case strings.HasPrefix(item, "{") != (types.Element(*t).ID == changelog.TypeArray):
			return vec.Null, scalar.Mismatch(text, t, errArray)
		default:
			var err error
			if value, err = element(unquoteElement(item)); err != nil {
				return vec.Null, err
			}
		}
		packed = vec.AppendItem(packed, value)
	}
	return vec.StringValue(vec.View(packed)), nil
}

// cutElement cuts a list at its first comma outside quotes and braces.
func cutElement(list string) (element, rest string) {
	depth, quoted := 0, false
	for i := 0; i < len(list); i++ {
		switch c := list[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{':
			depth++
		case c == '}':
			depth--
		case c == ',' && depth == 0:
			return list[:i], list[i+1:]
		}
	}
	return list, ""
}

func unquoteElement(element string) string {
	if len(element) < 2 || element[0] != '"' {
		return element
	}
	plain := make([]byte, 0, len(element))
	for i := 1; i < len(element)-1; i++ {
		if element[i] == '\\' {
			i++
		}
		plain = append(plain, element[i])
	}
	return vec.View(plain)
}
