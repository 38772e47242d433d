package over

import (
	"cmp"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// order keeps the operands of numbered rows, and compares the rows by the window's ORDER BY.
type order struct {
	keys     []vec.SortKey
	codec    *state.Codec
	operands *state.Column
	rows     paged.Array[sortable]
	arrivals int64
}

type sortable struct {
	prefix  uint64 // of the first key
	arrival int64
}

func (o *order) add(id int32, operands string) {
	o.operands.Set(id, vec.StringValue(operands))
	o.arrive(id)
}

// arrive makes a row whose operands are in place the newest.
func (o *order) arrive(id int32) {
	o.arrivals++
	row := sortable{arrival: o.arrivals}
	if len(o.keys) > 0 {
		row.prefix = o.keys[0].Prefix(o.operand(id, o.keys[0].Column))
	}
	o.rows.Grow(int(id) + 1)
	*o.rows.At(id) = row
}

func (o *order) operand(id int32, position int) vec.Value {
	return o.codec.Value(o.operands.Text(id), position)
}

// compareKeys is zero for peers.
func (o *order) compareKeys(a, b int32) int {
	if x, y := o.rows.At(a).prefix, o.rows.At(b).prefix; x != y || a == b {
		return cmp.Compare(x, y)
	}
	return o.codec.Compare(o.operands.Text(a), o.operands.Text(b), o.keys)
}

// compare puts peers in the order of their arrival.
func (o *order) compare(a, b int32) int {
	return cmp.Or(o.compareKeys(a, b), cmp.Compare(o.rows.At(a).arrival, o.rows.At(b).arrival))
}

// compareToEdge places a row against one end of the RANGE frame of the current row.
// NULL is infinitely far from every value, and at no distance from itself.
func (o *order) compareToEdge(id, current int32, distance int64) int {
	switch distance {
	case plan.UnboundedPreceding:
		return 1
	case plan.UnboundedFollowing:
		return -1
	case 0:
		return o.compareKeys(id, current)
	}
	key := &o.keys[0]
	value, origin := o.operand(id, key.Column), o.operand(current, key.Column)
	if value.IsNull() || origin.IsNull() {
		return key.Compare(value, origin)
	}
	if key.Descending {
		return -compareShifted(value, origin, -distance, key.Type)
	}
	return compareShifted(value, origin, distance, key.Type)
}

// compareShifted compares value with origin + distance, in the units of a [plan.Frame]. No sum overflows 128 bits.
func compareShifted(value, origin vec.Value, distance int64, t changelog.Type) int {
	x, xRest := measure(value, t)
	y, yRest := measure(origin, t)
	y, _ = y.Add(decimal.FromInt64(distance))
	return cmp.Or(x.Compare(y), cmp.Compare(xRest, yRest))
}

// measure returns a key in the units of a [plan.Frame], and any nanoseconds beyond those.
func measure(v vec.Value, t changelog.Type) (units decimal.Int128, rest int64) {
	switch {
	case t.ID == changelog.TypeDate:
		return decimal.FromInt64(v.Int() * datetime.Day), 0
	case types.IsTimestamp(t) && vec.LayoutOf(t) == vec.Wide:
		return decimal.FromInt64(v.Stamp().Micros()), int64(v.Wide().Lo % 1000)
	}
	return v.Wide(), 0
}
