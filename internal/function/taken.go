package function

import "slices"

// IsBuiltIn reports whether the table has a function or an operator of this name.
func IsBuiltIn(name string) bool { return len(formsByName()[name]) > 0 }

// IsTaken reports whether a name has a meaning of its own, in the table or only within the planner.
func IsTaken(name string) bool {
	return IsBuiltIn(name) || slices.Contains([]string{
		"CLASSIFIER", "COPIES", "CUBE", "DESCRIPTOR", "FIELD", "MATCH_NUMBER", "NEXT", "RESCALE", "ROLLUP", "SINGLE_VALUE",
	}, name)
}
