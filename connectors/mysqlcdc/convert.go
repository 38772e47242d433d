package mysqlcdc

import (
	"encoding/binary"
	"fmt"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors/internal/cdc"
	"github.com/freshet-sql/freshet/connectors/internal/sqldb"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// converter reads one column as a declared field. A row from the snapshot is later
// retracted by one from the log, so the two must give exactly the same value.
type converter struct {
	column
	reader  *sqldb.Reader
	notNull bool
	// text reads whatever the client library gives as a string.
	text func(string) (vec.Value, error)
}

func newConverter(from column, to changelog.Field, zone *time.Location) (*converter, error) {
	class := from.class()
	if !class.Fits(to.Type) && (from.dataType != "bit" || !types.IsBinary(to.Type)) {
		return nil, cdc.Misfit(strings.ToUpper(from.dataType), to.Type)
	}
	c := &converter{column: from, reader: sqldb.NewReader(to.Type, zone), notNull: to.NotNull}
	c.text = c.reader.Text
	switch {
	case from.dataType == "bit":
		c.text = func(text string) (vec.Value, error) { return c.bits(mysql.BFixedLengthInt(vec.ReadOnlyBytes(text))) }
	case from.dataType == "binary": // the log drops its padding
		c.text = func(text string) (vec.Value, error) {
			return c.reader.Text(text + strings.Repeat("\x00", max(0, from.width-len(text))))
		}
	case class == sqldb.Text:
		decode, err := charsetDecoder(from.charset)
		if decode != nil {
			c.text = func(text string) (vec.Value, error) { return c.reader.Text(decode(text)) }
		}
		return c, err
	case types.IsText(to.Type) && class == sqldb.Decimal:
		c.text = func(text string) (vec.Value, error) { return c.reader.Text(trimZeroFill(text)) }
	case types.IsText(to.Type):
		c.text = func(text string) (vec.Value, error) { return c.reader.Text(trimFraction(text)) }
	case class == sqldb.Instant:
		c.text = c.orZeroDate(c.reader.UTC)
	case class == sqldb.Date, class == sqldb.DateTime:
		c.text = c.orZeroDate(c.reader.Text)
	}
	return c, nil
}

func (c *converter) fromSnapshot(value mysql.FieldValue) (vec.Value, error) {
	switch value.Type {
	case mysql.FieldValueTypeSigned:
		return c.reader.Int(value.AsInt64())
	case mysql.FieldValueTypeUnsigned:
		return c.reader.Uint(value.AsUint64())
	case mysql.FieldValueTypeFloat:
		return c.reader.Float(value.AsFloat64())
	case mysql.FieldValueTypeString:
		return c.text(vec.View(value.AsString()))
	}
	return vec.Null, nil
}

func (c *converter) fromLog(value any) (vec.Value, error) {
	switch v := value.(type) {
	case nil:
		return vec.Null, nil
	case int:
		return c.reader.Int(int64(v))
	case int8:
		return c.reader.Int(int64(v))
	case int16:
		return c.reader.Int(int64(v))
	case int32:
		return c.reader.Int(int64(v))
	case int64:
		return c.loggedInt64(v)
	case uint8:
		return c.reader.Int(int64(v))
	case uint16:
		return c.reader.Int(int64(v))
	case uint32:
		return c.reader.Int(int64(v))
	case uint64:
		return c.reader.Uint(v)
	case float32:
		return c.reader.Float(float64(v))
	case float64:
		return c.reader.Float(v)
	case []byte:
		return c.loggedText(vec.View(v))
	case string:
		return c.loggedText(v)
	}
	return vec.Null, fmt.Errorf("the log has a value of the unknown kind %T", value)
}

func (c *converter) loggedText(text string) (vec.Value, error) {
	if c.dataType == "json" {
		text = respellJSON(text)
	}
	return c.text(text)
}

func (c *converter) loggedInt64(n int64) (vec.Value, error) {
	switch c.dataType {
	case "bit":
		return c.bits(uint64(n))
	case "enum":
		if n < 1 || n > int64(len(c.labels)) { // what a lenient session stores for a wrong label
			return c.text("")
		}
		return c.text(c.labels[n-1])
	case "set":
		var members []string
		for i, label := range c.labels {
			if uint64(n)>>i&1 != 0 {
				members = append(members, label)
			}
		}
		return c.text(strings.Join(members, comma(c.charset)))
	}
	return c.reader.Int(n)
}

func (c *converter) bits(n uint64) (vec.Value, error) {
	if types.IsBinary(c.reader.Type) {
		return vec.StringValue(string(binary.BigEndian.AppendUint64(nil, n)[8-c.width:])), nil
	}
	return c.reader.Uint(n)
}

// orZeroDate makes a date with a zero month or day NULL, or where that is not allowed the start of 1970.
func (c *converter) orZeroDate(read func(string) (vec.Value, error)) func(string) (vec.Value, error) {
	return func(text string) (vec.Value, error) {
		switch {
		case len(text) < len(time.DateOnly) || text[5:7] != "00" && text[8:10] != "00":
			return read(text)
		case c.notNull:
			return vec.StampValue(datetime.Stamp{}, c.reader.Type.Precision), nil
		}
		return vec.Null, nil
	}
}

// trimFraction drops the zeros that end the seconds of a time, of which the snapshot and the log give different numbers.
func trimFraction(text string) string {
	if !strings.Contains(text, ".") {
		return text
	}
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}

// trimZeroFill drops the zeros that only the snapshot puts before a DECIMAL ZEROFILL.
func trimZeroFill(text string) string {
	for len(text) > 1 && text[0] == '0' && text[1] != '.' {
		text = text[1:]
	}
	return text
}

// respellJSON turns the client library's compact text for a document into the server's own.
func respellJSON(compact string) string {
	if compact == "" { // what a lenient session stores for NULL in a NOT NULL column
		return "null"
	}
	text, quoted := make([]byte, 0, len(compact)+len(compact)/4), false
	for i := 0; i < len(compact); i++ {
		switch c := compact[i]; {
		case c == '\\':
			plain, length := needlessEscape(compact[i:])
			text, i = append(text, plain...), i+length-1
		case !quoted && (c == ',' || c == ':'):
			text = append(text, c, ' ')
		default:
			text, quoted = append(text, c), quoted != (c == '"')
		}
	}
	return vec.View(text)
}

// needlessEscape undoes the escape that text starts with if it is one that Go makes for the sake of HTML.
func needlessEscape(text string) (plain string, length int) {
	for _, pair := range [...][2]string{{`\u003c`, "<"}, {`\u003e`, ">"}, {`\u0026`, "&"}, {`\u2028`, "\u2028"}, {`\u2029`, "\u2029"}} {
		if strings.HasPrefix(text, pair[0]) {
			return pair[1], len(pair[0])
		}
	}
	length = min(2, len(text))
	return text[:length], length
}
