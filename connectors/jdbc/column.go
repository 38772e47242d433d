package jdbc

import (
	"database/sql"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors/internal/cdc"
	"github.com/freshet-sql/freshet/connectors/internal/sqldb"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// column is a declared column, fitted to the database's.
type column struct {
	changelog.Field
	dialect *dialect
	zone    *time.Location
	// actual is its name in the database.
	actual, quoted string
	// typeName and class are the database's. For an array, class is that of the elements.
	typeName string
	class    sqldb.Class
	// plainText marks text that the database compares as text, if perhaps loosely.
	plainText bool
	// exact means that values are read unchanged, and that the database compares and orders them as we do.
	exact bool
	// operand is the column in a comparison. The placeholder that it is compared with goes between before and after.
	operand, before, after string
}

func newColumn(d *dialect, field changelog.Field, actual *sql.ColumnType, zone *time.Location) (*column, error) {
	c := &column{
		Field: field, dialect: d, zone: zone, actual: actual.Name(), quoted: d.quote(actual.Name()),
		typeName: strings.TrimPrefix(strings.ToUpper(actual.DatabaseTypeName()), "UNSIGNED "),
	}
	c.operand = c.quoted
	if d == sqlite {
		c.fitAffinity()
		return c, nil
	}
	element, typeName := c.Type, c.typeName
	if element.ID == changelog.TypeArray {
		var isArray bool
		if typeName, isArray = strings.CutPrefix(typeName, "_"); !isArray {
			return nil, cdc.Misfit(c.typeName, c.Type)
		}
		for element.ID == changelog.TypeArray {
			element = types.Element(element)
		}
	}
	if c.class = d.classes[typeName]; !c.class.Fits(element) {
		return nil, cdc.Misfit(c.typeName, c.Type)
	}
	c.fitComparisons(actual)
	return c, nil
}

// fitAffinity goes by SQLite's rules. Any of its columns can hold any value, so no declaration is refused.
func (c *column) fitAffinity() {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(c.typeName, part) })
	}
	switch {
	case c.Type.ID == changelog.TypeTimestampLTZ:
		c.class, c.zone = sqldb.Instant, time.UTC
	case has("INT"):
		c.class, c.exact = sqldb.Integer, types.IsInteger(c.Type)
	case has("CHAR", "CLOB", "TEXT"):
		c.plainText = types.IsText(c.Type)
	case has("REAL", "FLOAT", "DOUBLE"):
		c.class, c.exact = sqldb.Float, c.Type.ID == changelog.TypeDouble
	}
}

func (c *column) fitComparisons(actual *sql.ColumnType) {
	is := func(names ...string) bool { return slices.Contains(names, c.typeName) }
	switch _, scale, sized := actual.DecimalSize(); {
	case c.Type.ID == changelog.TypeArray:
	case c.class == sqldb.Integer && types.IsInteger(c.Type):
		c.exact = !is("YEAR", "BIT", "OID") // MySQL takes 24 for the YEAR 2024
		if c.dialect == postgres {
			c.after = "::bigint" // or a value beyond the column's range would be an error
		}
	case types.IsText(c.Type) && c.class == sqldb.Text:
		c.plainText = is("CHAR", "VARCHAR", "TINYTEXT", "TEXT", "MEDIUMTEXT", "LONGTEXT", "BPCHAR")
		if c.dialect == postgres && !c.plainText && !is("UUID") {
			c.operand += "::text" // or a value that the column's type lacks would be an error
		}
	case c.class == sqldb.Integer && c.Type.ID != changelog.TypeBoolean, c.class == sqldb.Decimal:
		c.exact = c.Type.ID == changelog.TypeDecimal && c.class == sqldb.Decimal && sized && scale <= int64(c.Type.Scale)
		if c.after = "::numeric"; c.dialect == mysql {
			c.before, c.after = "CAST(", " AS DECIMAL(65, 25))" // MySQL compares text with a number as two floats
			if c.Type.ID == changelog.TypeDecimal {
				c.after = " AS " + c.Type.String() + ")"
			}
		}
	default:
		c.exact = c.Type.ID == changelog.TypeDate || c.Type.ID == changelog.TypeDouble && is("DOUBLE", "FLOAT8") ||
			c.Type.ID == changelog.TypeBoolean && c.class == sqldb.Boolean
	}
}

func (c *column) quotedName() string { return c.quoted }

// compared returns the next placeholder, as a value that is compared with the column.
func (c *column) compared(p *parameters) string { return c.before + p.next() + c.after }

var uuid = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// canHold is false for a value that no row is read as, and that the database would refuse to compare.
func (c *column) canHold(v vec.Value) bool {
	switch {
	case c.dialect == sqlite || !types.IsText(c.Type):
		return true
	case c.typeName == "UUID":
		return uuid.MatchString(v.Text())
	}
	return utf8.ValidString(v.Text()) && (c.dialect != postgres || !strings.Contains(v.Text(), "\x00"))
}

// matchKeys is the condition that a row has one of n keys.
func matchKeys(key []*column, n int) string {
	p, each := &parameters{dialect: key[0].dialect}, make([]struct{}, n)
	if c := key[0]; len(key) == 1 {
		return c.operand + " IN (" + list(each, func(struct{}) string { return c.compared(p) }) + ")"
	}
	// SQLite would use no index for a list of rows.
	equal := func(c *column) string { return c.operand + " = " + c.compared(p) }
	return strings.Join(pick(each, func(struct{}) string { return "(" + strings.Join(pick(key, equal), " AND ") + ")" }), " OR ")
}
