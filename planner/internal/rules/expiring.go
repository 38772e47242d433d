package rules

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// expireRows keeps a view's filter on the clock true as time passes, rather than judging each row once.
//
//	Filter(created > NOW() - h, in) => Expiring(until created + h, in)
func expireRows(_ *Context, filter *plan.Filter) plan.Node {
	if !filter.Live {
		return nil
	}
	instant := func(micros int64) expr.Expr {
		return &expr.Literal{Value: vec.IntValue(micros), DataType: instantType()}
	}
	var from, until []expr.Expr
	found, rest := split(filter.Condition, func(e expr.Expr) bool {
		operator, limit, ok := asClockBound(e)
		switch {
		case !ok:
		case operator == ">" || operator == ">=":
			from = append(from, later(limit, vec.Bit(operator == ">")))
		default:
			until = append(until, later(limit, vec.Bit(operator == "<=")))
		}
		return ok
	})
	if found == nil {
		return plan.NewFilter(filter.Input, filter.Condition)
	}
	return &plan.Expiring{
		Input: plan.NewFilter(filter.Input, rest...),
		From:  extreme("GREATEST", from, instant(-plan.EndOfTime)), Until: extreme("LEAST", until, instant(plan.EndOfTime)),
	}
}

func instantType() changelog.Type { return types.TimestampLTZ(6) }

func later(instant expr.Expr, micros int64) expr.Expr {
	if micros == 0 {
		return instant
	}
	return plan.Arithmetic("+", instant, &expr.Literal{Value: vec.IntValue(micros), DataType: types.IntervalTime})
}

func extreme(name string, instants []expr.Expr, ifNone expr.Expr) expr.Expr {
	switch len(instants) {
	case 0:
		return ifNone
	case 1:
		return instants[0]
	}
	return plan.Arithmetic(name, instants[0], extreme(name, instants[1:], nil))
}

// asClockBound recognises an inequality between the clock and an instant of the row's, and puts it as: clock operator limit.
func asClockBound(e expr.Expr) (operator string, limit expr.Expr, ok bool) {
	operator, a, b, ok := comparison(e)
	if !ok || operator == "=" {
		return "", nil, false
	}
	if expr.IsVolatile(b) {
		operator, a, b = mirrored(operator), b, a
	}
	shift, ok := clockShift(a)
	if !ok || expr.IsVolatile(b) {
		return "", nil, false
	}
	limit, err := function.Cast(b, instantType())
	if err != nil {
		return "", nil, false
	}
	return operator, later(limit, -shift), true
}

// clockShift recognises the current time with constant intervals added.
func clockShift(e expr.Expr) (shift int64, ok bool) {
	base, shift := unshifted(e)
	call, ok := base.(*expr.Call)
	if !ok || !types.IsTimestamp(call.DataType) {
		return 0, false
	}
	if call.Func.Name == "CAST" && call.DataType.Precision >= 3 {
		inner, ok := clockShift(call.Args[0])
		return shift + inner, ok
	}
	return shift, call.Func.Volatile && !call.Func.Foreign && len(call.Args) == 0 && !plan.IsProcessingTime(call)
}
