package engine

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
)

// filtered returns the table's source, which may leave out the rows that none of its taps wants.
func (table *readTable) filtered() connectors.Source {
	wishes := make([]*plan.Wanted, len(table.taps))
	for i, t := range table.taps {
		wishes[i] = t.wanted
	}
	wanted := plan.WantAny(wishes...)
	if source, ok := table.source.(connectors.FilterSource); ok && wanted != nil {
		return source.Filter(connectorFilter(wanted, table.Fields))
	}
	return table.source
}

func connectorFilter(wanted *plan.Wanted, fields []changelog.Field) connectors.Filter {
	filter := connectors.Filter{Column: wanted.Position, Op: map[string]connectors.FilterOp{
		"AND": connectors.And, "OR": connectors.Or, "IS NULL": connectors.IsNull, "IS NOT NULL": connectors.IsNotNull,
		"IN": connectors.In, "<>": connectors.NotEqual, "<": connectors.Less, "<=": connectors.LessOrEqual,
		">": connectors.Greater, ">=": connectors.GreaterOrEqual,
	}[wanted.Op]}
	for _, operand := range wanted.Operands {
		filter.Operands = append(filter.Operands, connectorFilter(operand, fields))
	}
	if len(wanted.Values) > 0 {
		field := fields[wanted.Position]
		values := vec.NewBatch([]changelog.Type{field.Type}, len(wanted.Values))
		for _, value := range wanted.Values {
			values.Columns[0].Append(value)
			values.EndRow(changelog.Insert)
		}
		filter.Values = connectors.Batch(vec.NewHandle(values, []changelog.Field{field}))
	}
	return filter
}
