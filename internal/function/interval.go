package function

import (
	"math"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

func bindShift(c *call) (expr.Expr, error) { return shift(c.name, c.args[0], c.args[1]), nil }

// shift adds or subtracts an interval. As in Flink, the result keeps every digit of the sum whatever
// its precision says, and TIMESTAMP_LTZ counts months in UTC.
func shift(op string, at, interval expr.Expr) expr.Expr {
	t, sign := at.Type(), int64(1)
	if op == "-" {
		sign = -1
	}
	months, wide := interval.Type().ID == changelog.TypeIntervalMonths, vec.LayoutOf(t) == vec.Wide
	var kernel expr.Kernel
	switch {
	case t.ID == changelog.TypeTime && months:
		kernel = copyColumn
	case t.ID == changelog.TypeTime:
		kernel = binary(func(v, micros int64) int64 { return datetime.FloorMod(v+sign*(micros%datetime.Day), datetime.Day) })
	case t.ID == changelog.TypeDate && months:
		kernel = binary(func(days, n int64) int64 { return addMonths(days, sign*n) })
	case t.ID == changelog.TypeDate:
		kernel = binary(func(days, micros int64) int64 { return days + sign*micros/datetime.Day })
	case wide && months:
		kernel = binary(func(v decimal.Int128, n int64) decimal.Int128 {
			return decimal.Int128{Hi: addMonthsTo(v.Hi, secondsPerDay, sign*n), Lo: v.Lo}
		})
	case wide:
		kernel = binary(func(v decimal.Int128, micros int64) decimal.Int128 {
			by := datetime.FromMicros(sign * micros)
			nanos := v.Lo + uint64(by.Nanos)
			return decimal.Int128{Hi: v.Hi + by.Seconds + int64(nanos/1e9), Lo: nanos % 1e9}
		})
	case months:
		kernel = binary(func(v, n int64) int64 { return addMonthsTo(v, datetime.Day, sign*n) })
	default:
		kernel = integerArithmetic(op, t)
	}
	return apply(op, pure, shared(kernel), t, at, interval)
}

// addMonths moves a DATE, to the last day of the month if that is too short.
func addMonths(days, months int64) int64 {
	year, month, day := datetime.Civil(days)
	months += int64(year)*12 + int64(month-1)
	year, month = int(datetime.FloorDiv(months, 12)), int(months%12+12)%12+1
	return datetime.Days(year, month, min(day, datetime.DaysIn(year, month)))
}

// addMonthsTo moves a time that is counted in ticks, keeping the time of day.
func addMonthsTo(ticks, ticksPerDay, months int64) int64 {
	days := datetime.FloorDiv(ticks, ticksPerDay)
	return ticks + (addMonths(days, months)-days)*ticksPerDay
}

func bindIntervalSum(c *call) (expr.Expr, error) {
	if a, b := c.args[0].Type(), c.args[1].Type(); a.ID != b.ID {
		return nil, invalid("cannot apply %s to %s and %s", c.name, a, b)
	}
	return apply(c.name, pure, shared(integerArithmetic(c.name, c.result)), c.result, c.args...), nil
}

func bindIntervalScale(c *call) (expr.Expr, error) {
	interval, factor := c.args[0], c.args[1]
	if c.name == "*" && types.IsInteger(factor.Type()) {
		return apply(c.name, pure, shared(integerArithmetic(c.name, c.result)), c.result, interval, factor), nil
	}
	tick := int64(1)
	if c.result.ID == changelog.TypeIntervalTime {
		tick = datetime.Millisecond
	}
	return apply(c.name, strict, perRow(func(r *row) (vec.Value, error) {
		ticks, by := float64(r.int(0))/float64(tick), r.value(1).Float()
		switch {
		case c.name == "*":
			ticks *= by
		case by == 0:
			return vec.Null, errDivisionByZero
		default:
			ticks /= by
		}
		return vec.IntValue(saturate(ticks, math.MaxInt64/tick-1) * tick), nil
	}), c.result, interval, coerce(factor, types.Double)), nil
}

func bindTimestampAdd(c *call) (expr.Expr, error) {
	n, at, t := c.args[0], c.args[1], c.args[1].Type()
	months, micros := unitLength(c.word("by"))
	unit := &expr.Literal{Value: vec.IntValue(months + micros), DataType: types.IntervalTime}
	switch {
	case months > 0:
		unit.DataType = types.IntervalMonths
	case micros == 0:
		return nil, invalid("TIMESTAMPADD takes no unit finer than MICROSECOND")
	case t.ID == changelog.TypeDate && micros < datetime.Day:
		t = types.Timestamp(6)
	case micros == datetime.Millisecond:
		t.Precision = max(t.Precision, 3)
	case micros == 1:
		t.Precision = max(t.Precision, 6)
	}
	return shift("+", coerce(at, t), apply("*", pure, shared(integerArithmetic("*", unit.DataType)), unit.DataType, unit, n)), nil
}

func bindTimestampDiff(c *call) (expr.Expr, error) {
	ends := expr.Types(c.args)
	if (ends[0].ID == changelog.TypeTime) != (ends[1].ID == changelog.TypeTime) {
		return nil, invalid("TIMESTAMPDIFF cannot measure from %s to %s", ends[0], ends[1])
	}
	// Measuring between instants keeps a clock change out of the difference.
	common := changelog.Type{ID: max(ends[0].ID, ends[1].ID, changelog.TypeTimestamp), Precision: max(ends[0].Precision, ends[1].Precision)}
	args := []expr.Expr{c.args[0], c.args[1], expr.Keyword(c.word("by"))}
	for i, end := range ends {
		if end.ID != common.ID {
			args[i] = coerce(args[i], common)
		}
	}
	months, micros := unitLength(c.word("by"))
	if c.result = types.Int; months+micros == 0 {
		c.result = types.BigInt
	}
	return apply(c.name, pure, perRow(func(r *row) (vec.Value, error) {
		from, to, sign := r.value(0).Stamp(), r.value(1).Stamp(), int64(1)
		if isBefore(to, from) {
			from, to, sign = to, from, -1
		}
		seconds, nanos := to.Seconds-from.Seconds, int64(to.Nanos-from.Nanos)
		count := seconds*1e9 + nanos
		if months > 0 {
			count = wholeMonths(from, to) / months
		} else if micros > 0 {
			count = (seconds*datetime.Second + datetime.FloorDiv(nanos, 1000)) / micros
		}
		return vec.IntValue(types.WrapInteger(sign*count, c.result)), nil
	}), c.result, args...), nil
}

func isBefore(a, b datetime.Stamp) bool {
	return a.Seconds < b.Seconds || (a.Seconds == b.Seconds && a.Nanos < b.Nanos)
}

// wholeMonths returns how many months can be added to from without passing to.
func wholeMonths(from, to datetime.Stamp) int64 {
	fromYear, fromMonth, _ := from.Time().Date()
	toYear, toMonth, _ := to.Time().Date()
	months := int64(toYear-fromYear)*12 + int64(toMonth-fromMonth)
	from.Seconds = addMonthsTo(from.Seconds, secondsPerDay, months)
	return months - vec.Bit(isBefore(to, from))
}

func bindOverlaps(c *call) (expr.Expr, error) {
	for i := 1; i < len(c.args); i += 2 {
		if isInterval(c.args[i].Type()) {
			if err := checkRepeated(c.name, c.args[i-1], 2); err != nil {
				return nil, err
			}
			c.args[i] = shift("+", c.args[i-1], c.args[i])
		}
	}
	ends, common, err := byFunction.unify(c.name, c.args)
	if err != nil {
		return nil, err
	}
	return apply(c.name, pure, perRow(func(r *row) (vec.Value, error) {
		// The periods miss each other if both ends of one are on the same side of both ends of the other.
		sides := 0
		for i := range 4 {
			sides += vec.Compare(r.value(i/2), r.value(2+i%2), common)
		}
		return vec.BoolValue(sides != 4 && sides != -4), nil
	}), c.result, ends...), nil
}
