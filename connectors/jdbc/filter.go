package jdbc

import (
	"math"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/internal/sqldb"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/vec"
)

// mostTests keeps a filter within every database's limits on a statement.
const mostTests = 900

// condition writes a part of a WHERE clause. The nil condition holds for every row.
type condition func(*conditionText) string

type conditionText struct {
	parameters
	arguments []any
}

func (t *conditionText) value(c *column, v vec.Value) string {
	t.arguments = append(t.arguments, c.bind(v))
	return c.compared(&t.parameters)
}

func (c *column) compare(operator string, v vec.Value) condition {
	return func(t *conditionText) string { return c.operand + " " + operator + " " + t.value(c, v) }
}

func allOf(conditions ...condition) condition {
	return join(" AND ", slices.DeleteFunc(conditions, isTrue))
}

func anyOf(conditions ...condition) condition {
	if slices.ContainsFunc(conditions, isTrue) {
		return nil
	}
	return join(" OR ", conditions)
}

func isTrue(c condition) bool { return c == nil }

func join(operator string, conditions []condition) condition {
	if len(conditions) == 0 {
		return nil
	}
	return func(t *conditionText) string {
		return "(" + strings.Join(pick(conditions, func(c condition) string { return c(t) }), operator) + ")"
	}
}

// testedColumns has a position for each test of a filter, and for each further value.
func testedColumns(f connectors.Filter) []int {
	switch f.Op {
	case connectors.And, connectors.Or:
		return slices.Concat(pick(f.Operands, testedColumns)...)
	case connectors.In:
		return slices.Repeat([]int{f.Column}, f.Values.Len())
	}
	return []int{f.Column}
}

// translate returns a condition that holds for every row for which the filter does, and perhaps for more.
func (s *session) translate(f connectors.Filter) condition {
	if len(testedColumns(f)) > mostTests {
		return nil
	}
	switch f.Op {
	case connectors.And:
		return allOf(pick(f.Operands, s.translate)...)
	case connectors.Or:
		return anyOf(pick(f.Operands, s.translate)...)
	}
	c := s.columns[f.Column]
	switch {
	case f.Op == connectors.IsNotNull:
		return func(*conditionText) string { return c.quoted + " IS NOT NULL" }
	case f.Op == connectors.IsNull && c.nullOnlyIfNull():
		return func(*conditionText) string { return c.quoted + " IS NULL" }
	case f.Op < connectors.In || f.Op > connectors.GreaterOrEqual:
		return nil
	}
	values := make([]vec.Value, f.Values.Len())
	for i := range values {
		if values[i] = vec.Handle(f.Values).Batch().Columns[0].Get(i); !c.canSend(values[i]) {
			return nil
		}
	}
	return c.translateComparison(f.Op, values)
}

// nullOnlyIfNull is false where we read a zero date, or an empty text, as NULL.
func (c *column) nullOnlyIfNull() bool {
	switch c.dialect {
	case sqlite:
		return c.plainText
	case mysql:
		return c.class != sqldb.Date && c.class != sqldb.DateTime && c.class != sqldb.Instant
	}
	return true
}

// canSend is false for values that some database refuses, or orders in a way of its own.
func (c *column) canSend(v vec.Value) bool {
	var year int
	switch c.Type.ID {
	case changelog.TypeDouble:
		return v.Float() != 0 && math.Abs(v.Float()) <= math.MaxFloat64
	case changelog.TypeDate:
		year, _, _ = datetime.Civil(v.Int())
	case changelog.TypeTimestamp, changelog.TypeTimestampLTZ:
		if year = v.Stamp().Time().Year(); c.dialect == mysql && c.class == sqldb.Instant {
			return year > 1970 && year < 2038
		}
	default:
		return c.canHold(v)
	}
	return year >= 1000 && year < 9999
}

func (c *column) translateComparison(op connectors.FilterOp, values []vec.Value) condition {
	sameKindOfTime := c.Type.ID == changelog.TypeTimestamp && c.class == sqldb.DateTime || c.Type.ID == changelog.TypeTimestampLTZ && c.class == sqldb.Instant
	switch {
	case sameKindOfTime && c.dialect != sqlite: // which has texts of many forms
		return anyOf(pick(values, func(v vec.Value) condition { return c.roughly(op, v.Stamp()) })...)
	case op == connectors.In && (c.exact || c.plainText || c.typeName == "UUID" && c.dialect == postgres):
		// Texts that are the same are equal under every collation. Nothing else about them carries over.
		return func(t *conditionText) string {
			return c.operand + " IN (" + list(values, func(v vec.Value) string { return t.value(c, v) }) + ")"
		}
	case !c.exact:
		return nil
	}
	return c.compare(map[connectors.FilterOp]string{
		connectors.NotEqual: "<>", connectors.Less: "<", connectors.LessOrEqual: "<=", connectors.Greater: ">", connectors.GreaterOrEqual: ">=",
	}[op], values[0])
}

// roughly compares by whole seconds, since the declaration may cut digits that the database has, or have digits that it rounds.
func (c *column) roughly(op connectors.FilterOp, at datetime.Stamp) condition {
	second := func(offset int64) vec.Value {
		return vec.StampValue(datetime.Stamp{Seconds: at.Seconds + offset}, c.Type.Precision)
	}
	from, until := c.compare(">=", second(0)), c.compare("<", second(1))
	switch op {
	case connectors.In:
		return allOf(from, until)
	case connectors.Greater, connectors.GreaterOrEqual:
		return from
	case connectors.Less, connectors.LessOrEqual:
		return until
	}
	return nil
}
