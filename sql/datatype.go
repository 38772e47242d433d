package sql

import (
	"math"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/sql/internal/token"
)

const (
	maxTimePrecision          = 9
	defaultTimestampPrecision = 6
	defaultDecimalPrecision   = 10
)

// dataType reads a type and its nullability.
func (r *reader) dataType() types.Field {
	field := types.Field{Type: r.bareType()}
	r.suffixes(&field)
	return field
}

// suffixes reads NOT NULL, and the spelling of ARRAY<t> as t ARRAY.
func (r *reader) suffixes(field *types.Field) {
	// In RETURNING INT NULL ON EMPTY, the NULL is not the type's.
	field.NotNull = !r.At("NULL ON") && r.AcceptOne("NOT NULL", "NULL") == "NOT NULL"
	switch r.AcceptOne("ARRAY", "MULTISET") {
	case "ARRAY":
		field.Type = types.Type{ID: changelog.TypeArray, Fields: []types.Field{*field}}
	case "MULTISET":
		field.Type = types.Type{ID: changelog.TypeMultiset, Fields: []types.Field{*field}}
	default:
		return
	}
	r.nest(func() { r.suffixes(field) })
}

var typeNames = []string{
	"STRING", "INT", "BIGINT", "DOUBLE PRECISION", "DOUBLE", "BOOLEAN", "TIMESTAMP", "TIMESTAMP_LTZ", "DECIMAL",
	"TINYINT", "SMALLINT", "INTEGER", "FLOAT", "REAL", "DEC", "NUMERIC", "VARCHAR", "CHAR VARYING",
	"CHARACTER VARYING", "CHAR", "CHARACTER", "BYTES", "VARBINARY", "BINARY VARYING", "BINARY", "DATE", "TIME",
	"INTERVAL", "ARRAY", "MULTISET", "MAP", "ROW", "RAW", "VARIANT", "STRUCTURED",
}

func (r *reader) bareType() types.Type {
	at := r.Pos()
	name := r.AcceptOne(typeNames...)
	r.typeNames = append(r.typeNames, ast.Ident{Pos: at, Text: name})
	switch name {
	case "BOOLEAN":
		return types.Boolean
	case "TINYINT":
		return types.TinyInt
	case "SMALLINT":
		return types.SmallInt
	case "INT", "INTEGER":
		return types.Int
	case "BIGINT":
		return types.BigInt
	case "FLOAT", "REAL":
		return types.Float
	case "DOUBLE", "DOUBLE PRECISION":
		return types.Double
	case "DECIMAL", "DEC", "NUMERIC":
		return r.decimalType()
	case "STRING":
		return types.String
	case "BYTES":
		return types.Bytes
	case "CHAR", "CHARACTER":
		return types.Type{ID: changelog.TypeChar, Precision: r.length(1)}
	case "BINARY":
		return types.Type{ID: changelog.TypeBinary, Precision: r.length(1)}
	case "VARCHAR", "CHAR VARYING", "CHARACTER VARYING":
		return types.Type{ID: changelog.TypeString, Precision: r.varyingLength()}
	case "VARBINARY", "BINARY VARYING":
		return types.Type{ID: changelog.TypeBytes, Precision: r.varyingLength()}
	case "DATE":
		return types.Date
	case "TIME":
		t := types.Time(r.precision(0))
		r.Accept("WITHOUT TIME ZONE")
		return t
	case "TIMESTAMP":
		return r.timestampType()
	case "TIMESTAMP_LTZ":
		return types.TimestampLTZ(r.precision(defaultTimestampPrecision))
	case "INTERVAL":
		qualifier, _ := r.intervalQualifier()
		return qualifier.Type
	case "ARRAY":
		return r.collectionType(changelog.TypeArray)
	case "MULTISET":
		return r.collectionType(changelog.TypeMultiset)
	case "MAP":
		return r.collectionType(changelog.TypeMap)
	case "ROW":
		return r.rowType()
	case "":
		r.Unexpected("a type such as STRING, INT or TIMESTAMP(3)")
	default:
		r.unsupported(at, "the type "+name)
	}
	return types.Null
}

// parameter reads a number in parentheses, if they come next.
func (r *reader) parameter(what string, least, most, otherwise int) int {
	if !r.Accept("(") {
		return otherwise
	}
	n := r.count(what, least, most)
	r.Expect(")")
	return n
}

func (r *reader) precision(otherwise int) int {
	return r.parameter("the precision", 0, maxTimePrecision, otherwise)
}

func (r *reader) length(otherwise int) int {
	return r.parameter("the length", 1, math.MaxInt32, otherwise)
}

// varyingLength returns 0 for no limit, which Flink also spells as the greatest length.
func (r *reader) varyingLength() int { return r.length(0) % math.MaxInt32 }

func (r *reader) decimalType() types.Type {
	t := types.Decimal(defaultDecimalPrecision, 0)
	if r.Accept("(") {
		if t.Precision = r.count("the precision", 1, decimal.MaxDigits); r.Accept(",") {
			t.Scale = r.count("the scale", 0, t.Precision)
		}
		r.Expect(")")
	}
	return t
}

func (r *reader) timestampType() types.Type {
	precision := r.precision(defaultTimestampPrecision)
	if r.At("WITH TIME ZONE") {
		r.unsupported(r.Pos(), "TIMESTAMP WITH TIME ZONE; use TIMESTAMP_LTZ")
	}
	if r.AcceptOne("WITHOUT TIME ZONE", "WITH LOCAL TIME ZONE") == "WITH LOCAL TIME ZONE" {
		return types.TimestampLTZ(precision)
	}
	return types.Timestamp(precision)
}

func (r *reader) collectionType(id changelog.TypeID) types.Type {
	t := types.Type{ID: id}
	r.within("<", ">", func() {
		if t.Fields = append(t.Fields, r.dataType()); id == changelog.TypeMap {
			r.Expect(",")
			t.Fields = append(t.Fields, r.dataType())
		}
	})
	return t
}

func (r *reader) rowType() types.Type {
	opener, closer := "<", ">"
	if r.At("(") {
		opener, closer = "(", ")"
	}
	var fields []types.Field
	named := map[string]bool{}
	r.within(opener, closer, func() {
		r.list(func() {
			name := r.anyName("a field name")
			if r.fieldNames = append(r.fieldNames, name); named[name.Text] {
				r.failf(name.Pos, "the ROW has two fields named %s", diag.Quote(name.Text))
			}
			field := r.dataType()
			field.Name, named[name.Text] = name.Text, true
			if fields = append(fields, field); r.Peek(0).Kind == token.String {
				r.string("a description")
			}
		})
	})
	return types.Row(fields...)
}
