package postgrescdc

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors/internal/cdc"
	"github.com/freshet-sql/freshet/connectors/internal/sqldb"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

type column struct {
	name string
	// number stays with a column for life, and is not given to another.
	number    string
	generated bool
	dataType
}

// dataType is a column's type.
type dataType struct {
	oid      uint32
	modifier int32
	spelled  string
	// base is the type that is left when domains and arrays are taken away.
	base    uint32
	isArray bool
}

// baseType selects the base and isArray of the type a.atttypid.
const baseType = `LATERAL (WITH RECURSIVE within (oid, in_array, depth) AS (
		SELECT a.atttypid, false, 0
		UNION ALL
		SELECT CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.typelem END, in_array OR t.typtype <> 'd', depth + 1
		FROM within JOIN pg_type t USING (oid)
		WHERE t.typtype = 'd' OR t.typinput = 'array_in'::regproc AND t.typdelim = ','
	) SELECT oid, in_array FROM within ORDER BY depth DESC LIMIT 1) base`

func loadColumns(s session, table uint32) ([]column, error) {
	rows, err := s.query(`SELECT a.atttypid, a.atttypmod, format_type(a.atttypid, a.atttypmod), base.*, a.attname, a.attnum, a.attgenerated <> ''
		FROM pg_attribute a, `+baseType+` WHERE a.attrelid = $1 AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum`, formatOID(table))
	columns := make([]column, len(rows))
	for i, row := range rows {
		columns[i] = column{name: row[5], number: row[6], generated: row[7] == "t", dataType: parseType(row)}
	}
	return columns, err
}

func loadType(s session, oid uint32, modifier int32) (dataType, error) {
	rows, err := s.query(`SELECT a.*, format_type(a.atttypid, a.atttypmod), base.* FROM (SELECT $1::oid AS atttypid, $2::int AS atttypmod) a, `+baseType,
		formatOID(oid), strconv.Itoa(int(modifier)))
	if err != nil {
		return dataType{}, err
	}
	return parseType(rows[0]), nil
}

func parseType(row []string) dataType {
	modifier, _ := strconv.ParseInt(row[1], 10, 32)
	return dataType{oid: parseOID(row[0]), modifier: int32(modifier), spelled: row[2], base: parseOID(row[3]), isArray: row[4] == "t"}
}

func (d dataType) class() sqldb.Class {
	switch d.base {
	case pgtype.BoolOID:
		return sqldb.Boolean
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID:
		return sqldb.Integer
	case pgtype.NumericOID:
		return sqldb.Decimal
	case pgtype.Float4OID, pgtype.Float8OID:
		return sqldb.Float
	case pgtype.ByteaOID:
		return sqldb.Bytes
	case pgtype.DateOID:
		return sqldb.Date
	case pgtype.TimeOID:
		return sqldb.Time
	case pgtype.TimestampOID:
		return sqldb.DateTime
	case pgtype.TimestamptzOID:
		return sqldb.Instant
	}
	return sqldb.Text
}

func (d dataType) fits(t changelog.Type) bool {
	if types.IsText(t) { // every value has a text
		return true
	}
	if d.isArray != (t.ID == changelog.TypeArray) {
		return false
	}
	for t.ID == changelog.TypeArray {
		t = types.Element(t)
	}
	return types.IsText(t) || d.class().Fits(t)
}

// keepsValues reports whether a column's values are the same after a change of its type. Only widening keeps them.
func keepsValues(from, to column) bool {
	const scaleBits = 0xffff // of a NUMERIC's modifier
	isText := func(c column) bool { return c.base == pgtype.TextOID || c.base == pgtype.VarcharOID }
	switch {
	case from.isArray != to.isArray:
		return false
	case from.class() == sqldb.Integer:
		return to.class() == sqldb.Integer
	case isText(from):
		return isText(to)
	case from.base != to.base:
		return false
	case from.modifier == to.modifier, to.modifier < 0:
		return true
	case from.base == pgtype.NumericOID:
		return from.modifier >= 0 && from.modifier&scaleBits == to.modifier&scaleBits
	}
	return from.base != pgtype.BPCharOID && from.modifier >= 0 && to.modifier > from.modifier
}

// findName finds a declared name among the database's. It prefers the same letter case.
func findName(names []string, declared string) int {
	if i := slices.Index(names, declared); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, declared) })
}

func namesOf(columns []column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	return names
}

// columnsRead returns the columns that any of the targets reads.
func columnsRead(columns []column, targets []*cdc.Target) []column {
	names, isRead := namesOf(columns), map[int]bool{}
	for _, target := range targets {
		for _, c := range target.Read {
			if c.Metadata == "" {
				isRead[findName(names, c.Name)] = true
			}
		}
	}
	var read []column
	for i, c := range columns {
		if isRead[i] {
			read = append(read, c)
		}
	}
	return read
}

// bind fits rows with these columns to a table's targets. wrap adapts a reader of text to the form that values come in.
func bind[V any](r *reader, name cdc.Name, columns []column, wrap func(readText) func(V) (vec.Value, error)) (cdc.Bindings[V], error) {
	names := namesOf(columns)
	return cdc.Bind(r.changes.Matching(name), name, func(target *cdc.Target, field changelog.Field) (cdc.Cell[V], error) {
		switch i := findName(names, field.Name); {
		case i < 0:
			return cdc.Cell[V]{}, cdc.NoColumn(field.Name, names)
		case columns[i].generated && !r.Bounded():
			return cdc.Cell[V]{}, errors.New("it is generated, so the log leaves it out and it has to be a computed column here")
		case !columns[i].fits(field.Type):
			return cdc.Cell[V]{}, cdc.Misfit(columns[i].spelled, field.Type)
		default:
			return cdc.Cell[V]{Index: i, Convert: wrap(sqldb.PostgresText(field.Type, target.Zone))}, nil
		}
	})
}

type readText = func(string) (vec.Value, error)
