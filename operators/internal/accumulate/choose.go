package accumulate

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// newAccumulator picks the leanest form that can compute a call.
func newAccumulator(call plan.AggregateCall, env *expr.Env, retracts bool) accumulator {
	if call.Go != nil {
		return &foreign{folder: call.Go.NewFolder(env.Lifetime)}
	}
	result := call.Output.DataType
	switch call.Name {
	case "COUNT":
		return &count{}
	case "SUM", "AVG":
		return newSum(call.Args[0].Type(), result, call.Name == "AVG", retracts)
	case "MIN", "MAX":
		return newExtreme(vec.SortKey{Type: result, Descending: call.Name == "MAX"}, retracts && !call.Monotonic)
	case "FIRST_VALUE", "LAST_VALUE":
		return newEnd(result, call.Name == "LAST_VALUE", retracts)
	case "VAR_POP", "VAR_SAMP", "STDDEV_POP", "STDDEV_SAMP":
		return newVariance(call.Name, call.Args[0].Type(), result)
	case "COLLECT":
		return &collect{bag: newBag(), element: types.Element(result)}
	}
	return newSequence(call, retracts)
}

// nullSkippingArgs returns how many leading arguments make a call ignore the rows where they are NULL.
func nullSkippingArgs(call plan.AggregateCall) int {
	switch {
	case call.Name == "COUNT":
		return len(call.Args)
	case call.Go != nil, call.Name == plan.SingleValue, call.Name == "JSON_OBJECTAGG",
		call.Name == "ARRAY_AGG" && expr.IsBool(call.Args[1], true):
		return 0
	}
	return 1
}

func newSum(arg, result changelog.Type, average, retracts bool) accumulator {
	switch {
	case types.IsFloating(result):
		return &floatSum{result: result, average: average, compensated: retracts}
	case result.ID == changelog.TypeDecimal:
		return &decimalSum{result: result, shift: result.Scale - arg.Scale, average: average}
	case types.IsInteger(result) && !average:
		return &integerSum{spareBits: 64 - types.IntegerBits(result)}
	}
	return &integerSum{average: average}
}
