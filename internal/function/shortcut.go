package function

import (
	"math/big"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function/chars"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// mostCopied bounds the size of an argument that a shortcut mentions twice. Nesting would double it each time.
const mostCopied = 64

// canCopy reports whether mentioning e twice still computes it once.
func canCopy(e expr.Expr) bool { return expr.Size(e) <= mostCopied && !expr.IsVolatile(e) }

// shortenedBy gives what a binder builds an [expr.Function.Shortcut].
func shortenedBy(shortcut func(*expr.Call) expr.Expr, bind binder) binder {
	return func(c *call) (expr.Expr, error) {
		e, err := bind(c)
		return withShortcut(e, shortcut), err
	}
}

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

// lengthUnbuilt measures the result of a REPLACE that cannot lengthen its text, without building it.
//
//	CHAR_LENGTH(REPLACE(s, 'ab', 'c'))  =>  CHAR_LENGTH(s) - (how often s has 'ab')
func lengthUnbuilt(call *expr.Call) expr.Expr {
	replaced, ok := expr.AsCall(call.Args[0], "REPLACE")
	if !ok || replaced.Func.Foreign || !canCopy(replaced) {
		return call
	}
	old, oldKnown := constant(replaced.Args[1])
	replacement, newKnown := constant(replaced.Args[2])
	if !oldKnown || !newKnown || old.Text() == "" || len(replacement.Text()) > len(old.Text()) {
		return call
	}
	s, loss := replaced.Args[0], countCharacters(old.Text())-countCharacters(replacement.Text())
	lost := apply("OCCURRENCES", pure, shared(countOccurrences), types.Int, s, replaced.Args[1])
	if loss != 1 {
		lost = apply("*", trivial, shared(integerArithmetic("*", types.BigInt)), types.BigInt, lost, expr.BigInt(loss))
	}
	return apply("-", trivial, shared(integerArithmetic("-", call.DataType)), call.DataType, call.WithArgs([]expr.Expr{s}), lost)
}

func countOccurrences(args []*vec.Vector, out *vec.Vector) error {
	texts, parts := args[0].Strings, args[1].Strings
	for i, s := range texts {
		chars.ReadAhead(texts, i)
		out.Ints[i] = int64(strings.Count(s, parts[i]))
	}
	return nil
}

// splitByMarks finds a constant separator of one byte in a call of its own, which all the parts of one text then share.
func splitByMarks(call *expr.Call) expr.Expr {
	s := call.Args[0]
	separator, _ := constant(call.Args[1])
	index, known := constant(call.Args[2])
	if len(separator.Text()) != 1 || !known || !canCopy(s) {
		return call
	}
	by := byteSplitter{separator.Text()[0], index.Int()}
	marks := apply("MARKS", pure, shared(by.mark), types.BigInt, s, call.Args[1])
	return apply("MARKED PART", pure, shared(by.cut), call.DataType, s, marks, call.Args[2], call.Args[1])
}

type byteSplitter struct {
	separator byte
	index     int64
}

func (b byteSplitter) mark(args []*vec.Vector, out *vec.Vector) error {
	chars.Mark(out.Ints, args[0].Strings, b.separator)
	return nil
}

func (b byteSplitter) cut(args []*vec.Vector, out *vec.Vector) error {
	texts, marks := args[0].Strings, args[1].Ints
	for i := chars.EnclosedFields(out.Strings, texts, marks, b.index); i < len(texts); i++ {
		s := texts[i]
		var ok bool
		if out.Strings[i], ok = chars.Marks(marks[i]).Field(s, b.separator, b.index); !ok || s == "" {
			out.SetNull(i)
		}
	}
	return nil
}
