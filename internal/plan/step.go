package plan

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/expr"
)

// Graph is the steps of one job, each after its inputs.
type Graph []*Step

// Step is a node of a finished plan, with what the planner has inferred about it.
//
// Steps form a graph: equal subtrees are one step. The inputs of Node still give the columns of
// each input, by position, though the rows come from Inputs.
type Step struct {
	Node   Node
	Inputs []*Step
	// Mode is the kinds of change that the step emits.
	Mode changelog.Mode
	// Keys are sets of columns, each of which identifies a row through all its changes.
	Keys [][]*expr.Column
	// Unbounded marks a step whose state can grow for as long as rows keep coming.
	Unbounded bool
	Release   Release
	Spread    Spread
	// PartitionBy, for a step that is spread ByKey, gives each input's key as positions in its batches.
	PartitionBy [][]int
	// Horizon, if not nil, tells when the rows of one input of a regular join can get no more partners.
	Horizon *Horizon
}

// Horizon says that a row of Input matches no later row of the other input, once the watermark
// of that one is more than Reach microseconds past the row's column at position Time.
type Horizon struct {
	Input, Time int
	Reach       int64
}

// Release says when a step that could fold several changes of a key into one emits them.
type Release uint8

// The times to release changes.
const (
	EachRow   Release = iota // at once, as Flink does
	EachEpoch                // the net change of each epoch
	AtEnd                    // only the final rows, as inserts
)

// Spread says how many instances a step has, and which rows each one gets.
type Spread uint8

// The ways to spread a step.
const (
	Single    Spread = iota // one instance
	LikeInput               // one for each instance of its only input
	ByKey                   // as many as the job's parallelism, each with its share of the keys
)

// Updating reports whether an input of the step can take rows back.
func (s *Step) Updating(input int) bool { return s.Inputs[input].Mode != changelog.Append }

// Title returns a short name for messages and figures, such as "Aggregate".
func (s *Step) Title() string {
	d := Describe(s.Node)
	switch n := s.Node.(type) {
	case *Scan:
		return d.Title + " " + n.Source.Name
	case *Watermark:
		return d.Title + " " + n.Source.Name
	case *Process:
		return d.Title + " " + n.Name
	case *Sink:
		if n.Target.Name != "" {
			return d.Title + " " + n.Target.Name
		}
	}
	return d.Title
}
