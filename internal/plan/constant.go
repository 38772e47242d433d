package plan

import "github.com/freshet-sql/freshet/internal/expr"

// Nothing can interrupt a call that the planner computes, and the engine is locked meanwhile.
// These limits leave all but quick ones to the job.
const (
	// LongestOperands is the most text that such a call may be given.
	LongestOperands = 64 << 10
	longestMatched  = 256
	mostComputing   = mostEffort / 2
)

// Afford reports whether planning may still compute a call of constants, and if so counts it.
func (e *Effort) Afford(call *expr.Call) bool {
	work := computingEffort(call)
	if work > mostComputing/50 || e.computed+work > mostComputing {
		return false
	}
	e.computed += work
	return true
}

// computingEffort returns the most that a call may take, going by those of its arguments that are literals.
func computingEffort(call *expr.Call) (work int) {
	const bytesPerTerm, stepsPerTerm, perZoneLookup = 2, 32, 2000
	text := 0
	for _, arg := range call.Args {
		if literal, ok := arg.(*expr.Literal); ok {
			text += len(literal.Value.Text())
		}
	}
	if text > LongestOperands {
		return mostEffort
	}
	if work = text / bytesPerTerm; call.Func.FindsZones {
		work += perZoneLookup
	}
	if !call.Func.Matches {
		return work
	}
	matched, ok := call.Args[0].(*expr.Literal)
	if !ok || call.Func.PatternSize == 0 || len(matched.Value.Text()) > longestMatched {
		return mostEffort
	}
	// Each search for a further match may read all the rest of the text.
	length := len(matched.Value.Text())
	return work + call.Func.PatternSize*(4+length*length/stepsPerTerm)
}
