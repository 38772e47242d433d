package function

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

const notDistinct = "IS NOT DISTINCT FROM"

func comparisons() section {
	return section{title: "Comparison", signatures: []signature{
		{"=, <>, <, <=, >, >=", "a:any @ b:any", "BOOLEAN", bindComparison,
			"Numbers compare across types. A string is read as the date, time or BOOLEAN on the other side, and as a number except by = and <>."},
		{notDistinct, "a:any @ b:any", "BOOLEAN", bindComparison, "Like =, but NULL equals NULL and nothing else."},
		{"IS NULL", "x:any @", "BOOLEAN", func(c *call) (expr.Expr, error) { return testNull(c.args[0]), nil }, "Also written IS UNKNOWN."},
		{"BETWEEN, BETWEEN SYMMETRIC", "x:any @ low:any 'AND' high:any", "BOOLEAN", bindBetween,
			"Includes both ends. With SYMMETRIC they may come in either order."},
		{"IN", "x:any @ (any...)", "BOOLEAN", bindIn, "Whether x equals one of the values; NULL if it does not and one of them is NULL."},
	}}
}

func bindComparison(c *call) (expr.Expr, error) {
	a, b := c.args[0].Type(), c.args[1].Type()
	mixed := (types.IsText(a) && types.IsNumeric(b)) || (types.IsNumeric(a) && types.IsText(b))
	if mixed && (c.name == "=" || c.name == "<>" || c.name == notDistinct) {
		return nil, invalid("cannot apply %s to %s and %s; CAST one side", c.name, a, b)
	}
	return compare(c.name, c.args[0], c.args[1])
}

func compare(op string, a, b expr.Expr) (expr.Expr, error) {
	left, leftIsRow := expr.AsCall(a, "ROW")
	right, rightIsRow := expr.AsCall(b, "ROW")
	if leftIsRow && rightIsRow && len(left.Args) == len(right.Args) {
		return compareFields(op, left.Args, right.Args)
	}
	x, y, ok := align(a, b)
	switch {
	case !ok:
		return nil, invalid("cannot apply %s to %s and %s", op, a.Type(), b.Type())
	case op != notDistinct:
		return withShortcut(comparison(op, x, y), compareUnscaled), nil
	case isNull(x):
		return testNull(y), nil
	case isNull(y):
		return testNull(x), nil
	}
	return apply(op, total, shared(nullSafe(x.Type())), types.Boolean, x, y), nil
}

// comparison compares operands that [align] has prepared.
func comparison(op string, x, y expr.Expr) expr.Expr {
	t := trivial
	if types.IsNested(x.Type()) {
		t = pure
	}
	return apply(op, t, shared(comparisonKernel(op, x.Type())), types.Boolean, x, y)
}

// compareFields compares (a, b) with (c, d) field by field, so that NULL fields count as unknown.
func compareFields(op string, left, right []expr.Expr) (expr.Expr, error) {
	ordered := op != "=" && op != "<>" && op != notDistinct
	var terms, equalSoFar []expr.Expr
	for i := range left {
		fieldOp := op
		if ordered && i < len(left)-1 {
			fieldOp = op[:1]
		}
		term, err := compare(fieldOp, left[i], right[i])
		if err != nil {
			return nil, err
		}
		terms = append(terms, expr.And(expr.And(equalSoFar...), term))
		if ordered {
			if err := checkRepeated(op, term, len(left)*len(left)); err != nil {
				return nil, err
			}
			equal, err := compare("=", left[i], right[i])
			if err != nil {
				return nil, err
			}
			equalSoFar = append(equalSoFar, equal)
		}
	}
	if ordered || op == "<>" {
		return expr.Or(terms...), nil
	}
	return expr.And(terms...), nil
}

// align casts two operands, no more than it must, so that their bits can be compared.
func align(a, b expr.Expr) (x, y expr.Expr, ok bool) {
	a, b = readAs(a, b.Type()), readAs(b, a.Type())
	s, t := a.Type(), b.Type()
	if isExact(s) && isExact(t) {
		if s.Scale == t.Scale && vec.LayoutOf(s) == vec.LayoutOf(t) {
			return a, b, true
		}
		scale := max(s.Scale, t.Scale)
		common := types.Decimal(min(max(wholeDigits(s), wholeDigits(t))+scale, decimal.MaxDigits), scale)
		return alignExact(a, common), alignExact(b, common), true
	}
	widen := byOperator
	if types.IsTimestamp(s) {
		widen = byFunction
	}
	common, ok := widen.merge(s, t)
	if !ok {
		return nil, nil, false
	}
	to := func(e expr.Expr) expr.Expr {
		if sameBits(e.Type(), common) {
			return e
		}
		return coerce(e, common)
	}
	return to(a), to(b), true
}

// readAs casts a string that is compared with a value of another kind, keeping its digits.
func readAs(e expr.Expr, other changelog.Type) expr.Expr {
	if !types.IsText(e.Type()) || textParser(other) == nil {
		return e
	}
	if text, ok := constant(e); ok && isExact(other) {
		if number, err := decimal.ParseExact(trimControls(text.Text())); err == nil {
			unscaled, scale := number.Parts()
			t := types.Decimal(number.Precision(), scale)
			return &expr.Literal{Value: vec.DecimalValue(unscaled, t), DataType: t}
		}
	}
	if types.IsTimestamp(other) || other.ID == changelog.TypeTime {
		other.Precision = max(other.Precision, 6)
	}
	return coerce(e, other)
}

func alignExact(e expr.Expr, to changelog.Type) expr.Expr {
	from := e.Type()
	switch {
	case from.Scale == to.Scale && vec.LayoutOf(from) == vec.LayoutOf(to):
		return e
	case wholeDigits(from) <= wholeDigits(to):
		return coerce(e, to)
	}
	// A cast would give NULL for a number too large. Such a number is beyond every value
	// of the other side, and so is 10^38.
	return apply("RESCALE", pure, perRow(func(r *row) (vec.Value, error) {
		v := r.value(0).Wide()
		if rescaled := fromExact(v, from.Scale, to); !rescaled.IsNull() {
			return rescaled, nil
		}
		beyond, _ := decimal.Pow10(decimal.MaxDigits).Mul(decimal.FromInt64(int64(v.Sign())))
		return vec.WideValue(beyond), nil
	}), to, e)
}

func comparisonKernel(op string, t changelog.Type) expr.Kernel {
	first, second, nested := 0, 1, types.IsNested(t) && op != "=" && op != "<>"
	if op[0] == '>' {
		op, first, second = "<"+op[1:], 1, 0
	}
	return func(args []*vec.Vector, out *vec.Vector) error {
		switch a, b := args[first], args[second]; {
		case nested:
			for i := range out.Ints {
				order := vec.Compare(a.Get(i), b.Get(i), t)
				out.Ints[i] = vec.Bit(order < 0 || (order == 0 && op == "<="))
			}
		case a.Layout == vec.Int:
			compareInts(op, out.Ints, a.Ints, b.Ints)
		case a.Layout == vec.Float:
			compareOrdered(op, out.Ints, a.Floats, b.Floats)
		case a.Layout == vec.Wide:
			compareWide(op, out.Ints, a.Wides, b.Wides)
		case op == "=" || op == "<>":
			compareTexts(op == "<>", out.Ints, a.Strings, b.Strings)
		default:
			compareOrdered(op, out.Ints, a.Strings, b.Strings)
		}
		return nil
	}
}

func compareOrdered[T cmp.Ordered](op string, results []int64, a, b []T) {
	a, b = a[:len(results)], b[:len(results)]
	switch op {
	case "=":
		for i := range results {
			results[i] = vec.Bit(a[i] == b[i])
		}
	case "<>":
		for i := range results {
			results[i] = vec.Bit(a[i] != b[i])
		}
	case "<":
		for i := range results {
			results[i] = vec.Bit(a[i] < b[i])
		}
	default:
		for i := range results {
			results[i] = vec.Bit(a[i] <= b[i])
		}
	}
}

// compareTexts tests equality. Lengths tell most strings apart, and comparing
// a block of those first leaves no branch to mispredict at each row.
func compareTexts(negate bool, results []int64, a, b []string) {
	unequal := vec.Bit(negate)
	for block := range slices.Chunk(results, 64) {
		var alike uint64
		x, y := a[:len(block)], b[:len(block)]
		for i := len(block) - 1; i >= 0; i-- {
			block[i], alike = unequal, 2*alike+uint64(vec.Bit(len(x[i]) == len(y[i])))
		}
		for ; alike != 0; alike &= alike - 1 {
			i := bits.TrailingZeros64(alike)
			block[i] = vec.Bit(x[i] == y[i]) ^ unequal
		}
		a, b = a[len(block):], b[len(block):]
	}
}

func compareWide(op string, results []int64, a, b []decimal.Int128) {
	a, b = a[:len(results)], b[:len(results)]
	if op == "=" || op == "<>" {
		for i := range results {
			results[i] = vec.Bit(uint64(a[i].Hi^b[i].Hi)|(a[i].Lo^b[i].Lo) == 0) ^ vec.Bit(op == "<>")
		}
		return
	}
	// a < b if a - b borrows, and a <= b if a - b - 1 does. That leaves no branch to mispredict.
	const signBit = 1 << 63
	orEqual := uint64(vec.Bit(op == "<="))
	for i := range results {
		_, borrow := bits.Sub64(a[i].Lo, b[i].Lo, orEqual)
		_, borrow = bits.Sub64(uint64(a[i].Hi)^signBit, uint64(b[i].Hi)^signBit, borrow)
		results[i] = int64(borrow)
	}
}

// nullSafe is the kernel of IS NOT DISTINCT FROM, for which NaN is NaN too.
func nullSafe(t changelog.Type) expr.Kernel {
	equal := comparisonKernel("=", t)
	if types.IsFloating(t) {
		equal = binary(func(a, b float64) int64 { return vec.Bit(cmp.Compare(a, b) == 0) })
	}
	return func(args []*vec.Vector, out *vec.Vector) error {
		err := equal(args, out)
		for i := range max(len(args[0].Nulls), len(args[1].Nulls)) {
			if a, b := args[0].IsNull(i), args[1].IsNull(i); a || b {
				out.Ints[i] = vec.Bit(a == b)
			}
		}
		return err
	}
}

func testNull(e expr.Expr) expr.Expr {
	if _, literal := e.(*expr.Literal); literal {
		return expr.Bool(isNull(e))
	}
	return apply("IS NULL", total|cheap, shared(nullBits), types.Boolean, e)
}

func nullBits(args []*vec.Vector, out *vec.Vector) error {
	clear(out.Ints)
	for i, null := range args[0].Nulls {
		out.Ints[i] = vec.Bit(null)
	}
	return nil
}

func bindBetween(c *call) (expr.Expr, error) {
	x, low, high := c.args[0], c.args[1], c.args[2]
	ascending, err := between(x, low, high)
	if err == nil {
		err = checkRepeated(c.name, ascending, 2)
	}
	if err != nil || c.name == "BETWEEN" {
		return ascending, err
	}
	descending, err := between(x, high, low)
	if err != nil {
		return nil, err
	}
	return expr.Or(ascending, descending), nil
}

func between(x, low, high expr.Expr) (expr.Expr, error) {
	above, err := compare(">=", x, low)
	if err != nil {
		return nil, err
	}
	below, err := compare("<=", x, high)
	if err != nil {
		return nil, err
	}
	return expr.And(above, below), nil
}
