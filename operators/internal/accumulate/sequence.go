package accumulate

import (
	"iter"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// sequence keeps the arguments of each group's rows in arrival order, packed as the items of a nested value.
type sequence struct {
	rows   *state.Rows
	width  int // how many of the arguments differ from row to row
	result func(rows *state.Rows, group int32) (vec.Value, error)
	empty  vec.Value // the result for no rows
	packed []byte
}

func newSequence(call plan.AggregateCall, retracts bool) *sequence {
	s := &sequence{rows: state.NewRows(), width: 1}
	if retracts {
		s.rows = state.NewRetractableRows()
	}
	switch call.Name {
	case plan.SingleValue:
		s.result = singleValue
	case "ARRAY_AGG":
		s.result = joined("", "", "", func(packed string) string { return packed })
	case "LISTAGG":
		s.result = joined("", call.Args[1].(*expr.Literal).Value.Text(), "", firstText)
	case "JSON_ARRAYAGG":
		s.result, s.empty = joined("[", ",", "]", firstText), vec.StringValue("[]")
	case "JSON_OBJECTAGG":
		s.result, s.empty, s.width = jsonObject, vec.StringValue("{}"), 2
	}
	return s
}

func (*sequence) grow(int) {}

func (s *sequence) add(group int32, args []*vec.Vector, row int, weight int64) {
	s.packed = s.packed[:0]
	for _, arg := range args[:s.width] {
		s.packed = vec.AppendItem(s.packed, arg.Get(row))
	}
	if weight > 0 {
		s.rows.Add(group, vec.View(s.packed))
	} else {
		s.rows.Retract(group, vec.View(s.packed))
	}
}

func (s *sequence) value(group int32) (vec.Value, error) {
	if s.rows.First(group) == state.None {
		return s.empty, nil
	}
	return s.result(s.rows, group)
}

func (s *sequence) merge(into int32, from accumulator, group int32) {
	for packed := range inOrder(from.(*sequence).rows, group) {
		s.rows.Add(into, packed)
	}
}

func (s *sequence) clear(group int32) { s.rows.Clear(group) }

func inOrder(rows *state.Rows, group int32) iter.Seq[string] {
	return func(yield func(string) bool) {
		for id := rows.First(group); id != state.None && yield(rows.Get(id)); {
			id = rows.Next(id)
		}
	}
}

func firstText(packed string) string { return firstItem(packed).Text() }

func singleValue(rows *state.Rows, group int32) (vec.Value, error) {
	if rows.First(group) != rows.Last(group) {
		return vec.Null, diag.Errorf(diag.ErrBadValue, "a subquery that is used as a single value gave more than one row")
	}
	return firstItem(rows.Get(rows.First(group))), nil
}

func joined(opening, separator, closing string, text func(packed string) string) func(*state.Rows, int32) (vec.Value, error) {
	var arena vec.Arena
	return func(rows *state.Rows, group int32) (vec.Value, error) {
		built := append(arena.Begin(), opening...)
		for packed := range inOrder(rows, group) {
			if built = append(built, text(packed)...); len(built) > expr.MaxValueText {
				return vec.Null, expr.ErrValueText
			}
			built = append(built, separator...)
		}
		return vec.StringValue(arena.Finish(append(built[:len(built)-len(separator)], closing...))), nil
	}
}

// jsonObject takes keys and values as JSON text, and writes them in key order. A NULL value is left out.
func jsonObject(rows *state.Rows, group int32) (vec.Value, error) {
	var members []vec.Entry
	for packed := range inOrder(rows, group) {
		key, rest := vec.NextItem(packed)
		if key.IsNull() {
			return vec.Null, diag.Errorf(diag.ErrBadValue, "JSON_OBJECTAGG got NULL as a key")
		}
		if text := firstItem(rest); !text.IsNull() {
			members = append(members, vec.Entry{Key: vec.StringValue(strings.TrimSuffix(key.Text(), `"`)), Value: text})
		}
	}
	slices.SortFunc(members, func(a, b vec.Entry) int { return strings.Compare(a.Key.Text(), b.Key.Text()) })
	built := []byte{'{'}
	for i, member := range members {
		if i > 0 && members[i-1].Key == member.Key {
			return vec.Null, diag.Errorf(diag.ErrBadValue, "JSON_OBJECTAGG got the key %s twice", diag.Quote(member.Key.Text()[1:]))
		}
		if i > 0 {
			built = append(built, ',')
		}
		if built = append(append(append(built, member.Key.Text()...), `":`...), member.Value.Text()...); len(built) > expr.MaxValueText {
			return vec.Null, expr.ErrValueText
		}
	}
	return vec.StringValue(vec.View(append(built, '}'))), nil
}
