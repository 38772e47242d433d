package accumulate

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

const testGroups = 3

// subject is one call over one column.
type subject struct {
	*testing.T
	name     string
	arg      changelog.Type
	distinct bool
}

func (s subject) newProgram(retracts bool) *Program {
	var ids plan.IDs
	column := ids.New("x", s.arg)
	resolved, err := function.ResolveAggregate(s.name, column)
	require.NoError(s, err)
	call := plan.AggregateCall{Name: resolved.Name, Args: resolved.Args, Distinct: s.distinct, Output: ids.New("y", resolved.Type)}
	program, err := Compile([]plan.AggregateCall{call}, []*expr.Column{column}, &expr.Env{Zone: time.UTC}, retracts)
	require.NoError(s, err)
	return program
}

func newTestSet(program *Program) *Set {
	set := program.NewSet()
	set.Grow(testGroups)
	return set
}

// update applies values to a group, and checks that the last running value is the group's.
func (s subject) update(set *Set, group, weight int32, values ...vec.Value) {
	batch, running := vec.NewBatch([]changelog.Type{s.arg}, 0), set.program.NewVectors()
	for _, value := range values {
		batch.Columns[0].Append(value)
		batch.EndRow(changelog.Insert)
	}
	if n := len(values); n > 0 {
		require.NoError(s, set.Update(batch, slices.Repeat([]int32{group}, n), slices.Repeat([]int32{weight}, n), running))
		require.Equal(s, s.value(set, group), running[0].Get(n-1))
	}
}

func (s subject) value(set *Set, group int32) vec.Value {
	out := set.program.NewVectors()
	require.NoError(s, set.AppendValues(out, []int32{group}))
	return out[0].Get(0)
}

// requireHolds compares a group with a new one that has only ever been given values.
func (s subject) requireHolds(set *Set, group int32, values []vec.Value) {
	fresh := newTestSet(s.newProgram(false))
	s.update(fresh, 0, 1, values...)
	want, got := s.value(fresh, 0), s.value(set, group)
	if want != got && types.IsFloating(set.program.calls[0].Output.DataType) && !want.IsNull() && !got.IsNull() {
		require.InDelta(s, want.Float(), got.Float(), 1e-6)
	} else {
		require.Equal(s, want, got)
	}
}

func (s subject) draw(random *rand.Rand) []vec.Value {
	values := make([]vec.Value, random.IntN(5))
	for i := range values {
		switch n := random.Int64N(7) - 2; {
		case n == 4:
			values[i] = vec.Null
		case types.IsFloating(s.arg):
			values[i] = vec.FloatValue(float64(n) / 10)
		case types.IsText(s.arg):
			values[i] = vec.StringValue("a long common prefix " + strconv.FormatInt(n, 10))
		case s.arg.ID == changelog.TypeDecimal:
			values[i] = vec.DecimalValue(decimal.FromInt64(n*123), s.arg)
		default:
			values[i] = vec.IntValue(n)
		}
	}
	return values
}

func eachSubject(t *testing.T, check func(subject, *rand.Rand)) {
	anyType := []string{"COUNT", "MIN", "MAX", "FIRST_VALUE", "LAST_VALUE", "COLLECT", "ARRAY_AGG", "JSON_ARRAYAGG"}
	for _, arg := range []changelog.Type{types.Int, types.Double, types.Decimal(8, 2), types.Decimal(30, 4), types.String} {
		more := []string{"SUM", "AVG", "VAR_POP", "STDDEV_SAMP"}
		if types.IsText(arg) {
			more = []string{"LISTAGG"}
		}
		for _, name := range slices.Concat(anyType, more) {
			for _, distinct := range []bool{false, true} {
				t.Run(name+"/"+arg.String()+"/"+strconv.FormatBool(distinct), func(t *testing.T) {
					check(subject{t, name, arg, distinct}, rand.New(rand.NewPCG(1, 2)))
				})
			}
		}
	}
}

func TestRetractionLeavesNoTrace(t *testing.T) {
	eachSubject(t, func(s subject, random *rand.Rand) {
		set := newTestSet(s.newProgram(true))
		var held [testGroups][]vec.Value
		for range 60 {
			group, added := random.Int32N(testGroups), s.draw(random)
			s.update(set, group, 1, added...)
			held[group] = append(held[group], added...)
			gone := random.IntN(len(held[group]) + 1)
			// A distinct value keeps the place of its first occurrence, which the model would forget.
			if s.distinct && slices.Contains([]string{"FIRST_VALUE", "LAST_VALUE", "ARRAY_AGG", "JSON_ARRAYAGG", "LISTAGG"}, s.name) {
				gone = len(held[group]) * random.IntN(2)
			}
			s.update(set, group, -1, held[group][:gone]...)
			held[group] = held[group][gone:]
			s.requireHolds(set, group, held[group])
		}
	})
}

func TestMergeAndClear(t *testing.T) {
	eachSubject(t, func(s subject, random *rand.Rand) {
		for _, retracts := range []bool{false, true} {
			program := s.newProgram(retracts)
			set, other := newTestSet(program), newTestSet(program)
			for range 15 {
				a, b, c := s.draw(random), s.draw(random), s.draw(random)
				s.update(set, 0, 1, a...)
				s.update(set, 1, 1, b...)
				s.update(other, 2, 1, c...)
				require.NoError(s, set.Merge([]int32{0}, set, []int32{1}))
				require.NoError(s, set.Merge([]int32{0}, other, []int32{2}))
				s.requireHolds(set, 0, slices.Concat(a, b, c))
				s.requireHolds(set, 1, b)
				set.Clear(0)
				set.Clear(1)
				other.Clear(2)
				s.requireHolds(set, 0, nil)
			}
		}
	})
}

func TestSumsRecoverFromExtremeValues(t *testing.T) {
	wide := types.Decimal(38, 0)
	nineE37, _ := decimal.FromInt64(9e18).Mul(decimal.Int128{Lo: 1e19})
	for _, c := range []struct {
		arg            changelog.Type
		small, extreme vec.Value
	}{
		{types.Double, vec.FloatValue(0.1), vec.FloatValue(1e300)},
		{types.Double, vec.FloatValue(0.1), vec.FloatValue(math.Inf(-1))},
		{types.Double, vec.FloatValue(0.1), vec.FloatValue(math.NaN())},
		{types.BigInt, vec.IntValue(7), vec.IntValue(math.MaxInt64)},
		{wide, vec.DecimalValue(decimal.FromInt64(7), wide), vec.DecimalValue(nineE37, wide)},
	} {
		s := subject{T: t, name: "SUM", arg: c.arg}
		set := newTestSet(s.newProgram(true))
		s.update(set, 0, 1, c.small, c.extreme, c.extreme)
		assert.NotEqual(t, c.small, s.value(set, 0))
		s.update(set, 0, -1, c.extreme, c.extreme)
		assert.Equal(t, c.small, s.value(set, 0), "%s", c.arg)
	}
}

func TestDeviationSurvivesTheRetractionOfAnAbsentValue(t *testing.T) {
	s := subject{T: t, name: "STDDEV_POP", arg: types.Int}
	set := newTestSet(s.newProgram(true))
	s.update(set, 0, 1, vec.IntValue(1), vec.IntValue(1))
	s.update(set, 0, -1, vec.IntValue(100))
	assert.Equal(t, vec.Null, s.value(set, 0))
}
