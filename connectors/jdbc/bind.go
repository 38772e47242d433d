package jdbc

import (
	"encoding/hex"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors/internal/sqldb"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/format/scalar"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// bind returns a value as every driver takes it. Times go as text, which no setting of a driver can shift.
func (c *column) bind(v vec.Value) any {
	if v.IsNull() {
		return nil
	}
	switch c.Type.ID {
	case changelog.TypeTinyInt, changelog.TypeSmallInt, changelog.TypeInt, changelog.TypeBigInt:
		return v.Int()
	case changelog.TypeChar, changelog.TypeString:
		return v.Text()
	case changelog.TypeFloat, changelog.TypeDouble:
		return v.Float()
	case changelog.TypeBinary, changelog.TypeBytes:
		return append([]byte{}, v.Text()...) // nil would be NULL
	case changelog.TypeBoolean:
		if c.class == sqldb.Boolean {
			return v.Bool()
		}
		return v.Int()
	}
	return vec.View(c.appendText(make([]byte, 0, 32), v, &c.Type))
}

// appendText spells a value of the column, or an element of one.
func (c *column) appendText(text []byte, v vec.Value, t *changelog.Type) []byte {
	switch {
	case t.ID == changelog.TypeArray:
		return c.appendArray(text, v, &t.Fields[0].Type)
	case types.IsTimestamp(*t):
		return c.appendStamp(text, v.Stamp(), t)
	case t.ID == changelog.TypeTime:
		return datetime.AppendTime(text, v.Int(), min(t.Precision, 6))
	case types.IsBinary(*t):
		return hex.AppendEncode(append(text, `\x`...), vec.ReadOnlyBytes(v.Text()))
	case types.IsText(*t):
		return append(text, v.Text()...)
	}
	return scalar.Style{PlainDecimals: true}.Append(text, v, t)
}

func (c *column) appendStamp(text []byte, stamp datetime.Stamp, t *changelog.Type) []byte {
	switch isMoment := t.ID == changelog.TypeTimestampLTZ; {
	case isMoment && c.class != sqldb.Instant:
		stamp = stamp.ToWall(c.zone)
	case !isMoment && c.class == sqldb.Instant:
		stamp = stamp.ToInstant(c.zone)
	}
	text = datetime.AppendTimestamp(text, stamp, ' ', t.Precision)
	if c.dialect == postgres && c.class == sqldb.Instant {
		text = append(text, "+00"...)
	}
	return text
}

var elementEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// appendArray writes PostgreSQL's text for an array.
func (c *column) appendArray(text []byte, array vec.Value, element *changelog.Type) []byte {
	text = append(text, '{')
	for i, item := range vec.Items(array.Text()) {
		if i > 0 {
			text = append(text, ',')
		}
		switch {
		case item.IsNull():
			text = append(text, "NULL"...)
		case element.ID == changelog.TypeArray:
			text = c.appendText(text, item, element)
		default:
			text = append(text, `"`+elementEscapes.Replace(string(c.appendText(nil, item, element)))+`"`...)
		}
	}
	return append(text, '}')
}
