package accumulate

import (
	"math"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/vec"
)

// cells is the state of an accumulator that needs one fixed-size T for each group, zero when empty.
type cells[T any] struct{ paged.Array[T] }

func (c *cells[T]) grow(bound int) { c.Grow(bound) }

func (c *cells[T]) clear(group int32) { *c.At(group) = *new(T) }

func (c *cells[T]) reset() { c.Clear() }

type count struct{ cells[int64] }

func (c *count) add(group int32, _ []*vec.Vector, _ int, weight int64) { *c.At(group) += weight }

func (c *count) addAll(groups, weights []int32, _ []*vec.Vector, running *vec.Vector) {
	counts, weights := c.Array, weights[:len(groups)]
	if running == nil {
		for row, group := range groups {
			*counts.At(group) += int64(weights[row])
		}
		return
	}
	values := running.Ints[:len(groups)]
	for row, group := range groups {
		n := counts.At(group)
		*n += int64(weights[row])
		values[row] = *n
	}
}

func (c *count) appendValues(out *vec.Vector, groups []int32) {
	values := extend(out, len(groups))
	for i, group := range groups {
		values[i] = *c.At(group)
	}
}

func (c *count) value(group int32) (vec.Value, error) { return vec.IntValue(*c.At(group)), nil }

func (c *count) merge(into int32, from accumulator, group int32) {
	*c.At(into) += *from.(*count).At(group)
}

func (c *count) mergeAll(into []int32, from accumulator, groups []int32) {
	other := from.(*count)
	for i, group := range groups {
		*c.At(into[i]) += *other.At(group)
	}
}

// integerSum is SUM or AVG of integers or intervals. It wraps on overflow, as Flink's does.
type integerSum struct {
	cells[integerTotal]
	spareBits uint // those of an int64 that the result type lacks
	average   bool
}

type integerTotal struct{ sum, count int64 }

func (s *integerSum) add(group int32, args []*vec.Vector, row int, weight int64) {
	s.At(group).add(integerTotal{weight * args[0].Ints[row], weight})
}

func (t *integerTotal) add(other integerTotal) { t.sum, t.count = t.sum+other.sum, t.count+other.count }

func (s *integerSum) addAll(groups, weights []int32, args []*vec.Vector, running *vec.Vector) {
	s.Warm(groups)
	for row, value := range args[0].Ints {
		total, weight := s.At(groups[row]), int64(weights[row])
		total.add(integerTotal{weight * value, weight})
		switch {
		case running == nil:
		case total.count == 0:
			running.SetNull(row)
		default:
			running.Ints[row] = s.result(total)
		}
	}
}

func (s *integerSum) result(total *integerTotal) int64 {
	if s.average {
		return total.sum / total.count
	}
	return total.sum << s.spareBits >> s.spareBits
}

func (s *integerSum) value(group int32) (vec.Value, error) {
	if total := s.At(group); total.count != 0 {
		return vec.IntValue(s.result(total)), nil
	}
	return vec.Null, nil
}

func (s *integerSum) appendValues(out *vec.Vector, groups []int32) {
	s.Warm(groups)
	start, values := out.Len(), extend(out, len(groups))
	for i, group := range groups {
		if total := s.At(group); total.count != 0 {
			values[i] = s.result(total)
		} else {
			out.SetNull(start + i)
		}
	}
}

func (s *integerSum) merge(into int32, from accumulator, group int32) {
	s.At(into).add(*from.(*integerSum).At(group))
}

// decimalSum is SUM or AVG of decimals. It is NULL for as long as the sum does not fit.
type decimalSum struct {
	cells[decimalTotal]
	result  changelog.Type
	shift   int // from the argument's scale to the result's
	average bool
}

type decimalTotal struct {
	sum   exactSum
	count int64
}

// exactSum is a 128-bit sum that knows how often it has wrapped, so a retraction can bring it back.
type exactSum struct {
	low   decimal.Int128
	wraps int64
}

func (s *exactSum) add(term decimal.Int128, weight int64) {
	if weight < 0 {
		term = term.Neg()
	}
	var fits bool
	if s.low, fits = s.low.Add(term); !fits {
		s.wraps += int64(term.Sign())
	}
}

func (s *exactSum) merge(other exactSum) {
	s.add(other.low, 1)
	s.wraps += other.wraps
}

func (s *decimalSum) add(group int32, args []*vec.Vector, row int, weight int64) {
	total := s.At(group)
	total.sum.add(args[0].Get(row).Wide(), weight)
	total.count += weight
}

func (s *decimalSum) value(group int32) (vec.Value, error) {
	total := s.At(group)
	if total.count == 0 || total.sum.wraps != 0 {
		return vec.Null, nil
	}
	result, fits := total.sum.low, true
	if s.average {
		result, fits = decimal.Quo(result, decimal.FromInt64(total.count), s.shift)
	}
	if !fits {
		return vec.Null, nil
	}
	return vec.DecimalValue(result, s.result), nil
}

func (s *decimalSum) merge(into int32, from accumulator, group int32) {
	total, other := s.At(into), *from.(*decimalSum).At(group)
	total.sum.merge(other.sum)
	total.count += other.count
}

// floatSum is SUM or AVG of floating-point numbers.
type floatSum struct {
	cells[floatTotal]
	result  changelog.Type
	average bool
	// compensated adds back what rounding lost, so that a large value that has come and gone leaves
	// no trace. Without retractions the plain sum is used, which is Flink's to the last bit.
	compensated bool
}

// floatTotal counts infinities apart, because a sum that has met one cannot be undone.
// A NaN counts as one of each sign.
type floatTotal struct {
	sum, lost           float64
	count, above, below int64
}

func (t *floatTotal) add(term float64, weight int64) {
	switch t.count += weight; {
	case t.count == 0:
		*t = floatTotal{}
	case term-term == 0:
		t.addFinite(float64(weight) * term)
	default:
		t.above += weight * vec.Bit(!math.IsInf(term, -1))
		t.below += weight * vec.Bit(!math.IsInf(term, 1))
	}
}

// addFinite is Neumaier's summation.
func (t *floatTotal) addFinite(term float64) {
	larger, smaller := t.sum, term
	if math.Abs(larger) < math.Abs(smaller) {
		larger, smaller = smaller, larger
	}
	if t.sum += term; !math.IsInf(t.sum, 0) {
		t.lost += larger - t.sum + smaller
	}
}

func (t *floatTotal) merge(other floatTotal) {
	t.addFinite(other.sum)
	t.lost, t.count = t.lost+other.lost, t.count+other.count
	t.above, t.below = t.above+other.above, t.below+other.below
}

func (t *floatTotal) total(compensated bool) float64 {
	switch {
	case t.above > 0 && t.below > 0:
		return math.NaN()
	case t.above > 0 || t.below > 0:
		return math.Inf(int(t.above - t.below))
	case compensated:
		return t.sum + t.lost
	}
	return t.sum
}

func (s *floatSum) add(group int32, args []*vec.Vector, row int, weight int64) {
	s.At(group).add(args[0].Floats[row], weight)
}

func (s *floatSum) value(group int32) (vec.Value, error) {
	total := s.At(group)
	if total.count == 0 {
		return vec.Null, nil
	}
	result := total.total(s.compensated)
	if s.average {
		result /= float64(total.count)
	}
	return vec.RoundedFloat(result, s.result), nil
}

func (s *floatSum) merge(into int32, from accumulator, group int32) {
	s.At(into).merge(*from.(*floatSum).At(group))
}
