package accumulate

import (
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// newExtreme returns MIN or MAX: the first value in the order of key.
func newExtreme(key vec.SortKey, retracts bool) accumulator {
	switch layout := vec.LayoutOf(key.Type); {
	case retracts:
		return newOrderedBag(key)
	case layout == vec.Int:
		return &integerExtreme{flip: -vec.Bit(key.Descending)}
	case layout == vec.String && !types.IsNested(key.Type):
		return newTextExtreme(key.Descending)
	default:
		return newPick(layout, func(held, next vec.Value) bool { return key.Compare(next, held) < 0 })
	}
}

// newEnd returns FIRST_VALUE or LAST_VALUE.
func newEnd(t changelog.Type, last, retracts bool) accumulator {
	if !retracts {
		return newPick(vec.LayoutOf(t), func(_, _ vec.Value) bool { return last })
	}
	return &sequence{rows: state.NewRetractableRows(), width: 1, result: func(rows *state.Rows, group int32) (vec.Value, error) {
		if last {
			return firstItem(rows.Get(rows.Last(group))), nil
		}
		return firstItem(rows.Get(rows.First(group))), nil
	}}
}

// pick keeps one value for each group of an insert-only input.
type pick struct {
	held     *state.Column
	filled   cells[bool]
	replaces func(held, next vec.Value) bool
}

func newPick(layout vec.Layout, replaces func(held, next vec.Value) bool) *pick {
	return &pick{held: state.NewColumn(layout), replaces: replaces}
}

func (p *pick) grow(bound int) { p.filled.grow(bound) }

func (p *pick) add(group int32, args []*vec.Vector, row int, _ int64) {
	p.offer(group, args[0].Get(row))
}

func (p *pick) offer(group int32, next vec.Value) {
	if filled := p.filled.At(group); !*filled || p.replaces(p.held.Get(group), next) {
		*filled = true
		p.held.Set(group, next)
	}
}

func (p *pick) value(group int32) (vec.Value, error) {
	if !*p.filled.At(group) {
		return vec.Null, nil
	}
	return p.held.Get(group), nil
}

func (p *pick) merge(into int32, from accumulator, group int32) {
	if other := from.(*pick); *other.filled.At(group) {
		p.offer(into, other.held.Get(group))
	}
}

func (p *pick) clear(group int32) {
	p.filled.clear(group)
	p.held.Release(group)
}

// textExtreme is MIN or MAX of an insert-only input of text or bytes.
type textExtreme struct {
	*pick
	better int // what [strings.Compare] gives for a value that replaces the held one
}

func newTextExtreme(greatest bool) textExtreme {
	better := 2*int(vec.Bit(greatest)) - 1
	return textExtreme{newPick(vec.String, func(held, next vec.Value) bool { return strings.Compare(next.Text(), held.Text()) == better }), better}
}

func (e textExtreme) addAll(groups, weights []int32, args []*vec.Vector, running *vec.Vector) {
	for row, text := range args[0].Strings {
		group := groups[row]
		filled := e.filled.At(group)
		if weights[row] != 0 && (!*filled || strings.Compare(text, e.held.Text(group)) == e.better) {
			*filled = true
			e.held.Set(group, vec.StringValue(text))
		}
		switch {
		case running == nil:
		case *filled:
			running.Strings[row] = e.held.Text(group)
		default:
			running.SetNull(row)
		}
	}
}

func (e textExtreme) merge(into int32, from accumulator, group int32) {
	e.pick.merge(into, from.(textExtreme).pick, group)
}

// integerExtreme is MIN or MAX of an insert-only input in the Int layout.
type integerExtreme struct {
	cells[least]
	flip int64 // all ones for MAX, which is the least of the complements
}

type least struct {
	value  int64
	filled bool
}

func (l *least) offer(value int64) {
	if value < l.value || !l.filled {
		*l = least{value, true}
	}
}

func (e *integerExtreme) add(group int32, args []*vec.Vector, row int, _ int64) {
	e.At(group).offer(args[0].Ints[row] ^ e.flip)
}

func (e *integerExtreme) addAll(groups, weights []int32, args []*vec.Vector, running *vec.Vector) {
	for row, value := range args[0].Ints {
		held := e.At(groups[row])
		if weights[row] != 0 {
			held.offer(value ^ e.flip)
		}
		switch {
		case running == nil:
		case held.filled:
			running.Ints[row] = held.value ^ e.flip
		default:
			running.SetNull(row)
		}
	}
}

func (e *integerExtreme) value(group int32) (vec.Value, error) {
	if held := e.At(group); held.filled {
		return vec.IntValue(held.value ^ e.flip), nil
	}
	return vec.Null, nil
}

func (e *integerExtreme) appendValues(out *vec.Vector, groups []int32) {
	start, values := out.Len(), extend(out, len(groups))
	for i, group := range groups {
		held := e.At(group)
		if values[i] = held.value ^ e.flip; !held.filled {
			out.SetNull(start + i)
		}
	}
}

func (e *integerExtreme) merge(into int32, from accumulator, group int32) {
	if other := from.(*integerExtreme).At(group); other.filled {
		e.At(into).offer(other.value)
	}
}
