package expr

import (
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// These three have no kernels. The evaluator runs them itself, so that an argument which
// can fail sees only the rows that reach it.
var (
	andFunction  = &Function{Name: "AND", Total: true, Cheap: true}
	orFunction   = &Function{Name: "OR", Total: true, Cheap: true}
	caseFunction = &Function{Name: "CASE", Total: true}
)

// And returns the conjunction of BOOLEAN terms, which is TRUE if there are none.
func And(terms ...Expr) Expr { return connect(andFunction, true, terms) }

// Or returns the disjunction of BOOLEAN terms, which is FALSE if there are none.
func Or(terms ...Expr) Expr { return connect(orFunction, false, terms) }

func connect(connective *Function, neutral bool, terms []Expr) Expr {
	var flat []Expr
	for _, term := range terms {
		switch {
		case IsBool(term, !neutral):
			return term
		case !IsBool(term, neutral):
			flat = append(flat, operands(term, connective)...)
		}
	}
	switch len(flat) {
	case 0:
		return Bool(neutral)
	case 1:
		return flat[0]
	}
	return &Call{Func: connective, Args: flat, DataType: types.Boolean}
}

// Conjuncts is the inverse of [And].
func Conjuncts(e Expr) []Expr {
	if IsBool(e, true) {
		return nil
	}
	return operands(e, andFunction)
}

func operands(e Expr, connective *Function) []Expr {
	if call, ok := e.(*Call); ok && call.Func == connective {
		return call.Args[:len(call.Args):len(call.Args)]
	}
	return []Expr{e}
}

// IsBool reports whether e is that BOOLEAN constant.
func IsBool(e Expr, value bool) bool {
	literal, ok := e.(*Literal)
	return ok && literal.Value == vec.BoolValue(value)
}

// Case returns CASE WHEN args[0] THEN args[1] ... ELSE args[n-1] END.
// The conditions must be BOOLEAN, and the results of one type.
func Case(args ...Expr) Expr {
	for len(args) > 1 {
		condition, constant := args[0].(*Literal)
		if !constant {
			return &Call{Func: caseFunction, Args: args, DataType: args[1].Type()}
		}
		if condition.Value.Bool() {
			return args[1]
		}
		args = args[2:]
	}
	return args[0]
}

// WithArgs returns the same call on other arguments of the same types.
func (c *Call) WithArgs(args []Expr) Expr {
	switch c.Func {
	case andFunction:
		return And(args...)
	case orFunction:
		return Or(args...)
	case caseFunction:
		return Case(args...)
	}
	return &Call{Func: c.Func, Args: args, DataType: c.DataType}
}
