package function

import (
	"math/big"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/vec"
)

// compareUnscaled keeps the comparison of a DECIMAL with a constant in 64 bits,
// where the DECIMAL is a multiple of a shorter number.
//
//	x * 2.5 > 11.0  =>  x > 4
func compareUnscaled(call *expr.Call) expr.Expr {
	op := call.Func.Name
	if op == "=" || op == "<>" {
		return call
	}
	for side, arg := range call.Args {
		x, factor, scaled := asMultiple(arg)
		limit, known := constant(call.Args[1-side])
		if !scaled || !known {
			continue
		}
		bound, excess := new(big.Int).DivMod(limit.Wide().Big(), factor, new(big.Int))
		// With x on the left, < and >= need the quotient rounded up, and <= and > rounded down.
		if roundsUp := (op == "<" || op == ">=") == (side == 0); roundsUp && excess.Sign() > 0 {
			bound.Add(bound, big.NewInt(1))
		}
		if bound.IsInt64() {
			operands := [2]expr.Expr{x, x}
			operands[1-side] = expr.BigInt(bound.Int64())
			return comparison(op, operands[0], operands[1])
		}
	}
	return call
}

// asMultiple matches a DECIMAL whose unscaled value is always that of a 64-bit x times a positive factor.
func asMultiple(e expr.Expr) (x expr.Expr, factor *big.Int, ok bool) {
	product, ok := expr.AsCall(e, "*")
	if !ok || e.Type().ID != changelog.TypeDecimal {
		return nil, nil, false
	}
	if _, roomy := decimalResult("*", product.Args[0].Type(), product.Args[1].Type()); !roomy {
		return nil, nil, false
	}
	for side, x := range product.Args {
		if by, known := constant(product.Args[1-side]); known && by.Wide().Sign() > 0 && vec.LayoutOf(x.Type()) == vec.Int {
			return x, by.Wide().Big(), true
		}
	}
	return nil, nil, false
}
