package saved

// Version is that of the entries which this release writes. It grows when some operator's entries change.
const Version = 1

// Shape describes a stateful operator well enough to tell whether its entries suit another.
// It leaves out what the state does not depend on, such as the filters and projections around the operator.
type Shape struct {
	// ID tells it apart from the others of its job, and stays the same while the query's stateful operators do.
	ID      string  `json:"id"`
	Kind    string  `json:"kind"`
	Version int     `json:"version,omitempty"`
	Inputs  []Input `json:"inputs,omitempty"`
	// Added is the columns that the operator itself attaches to rows, and stores with them.
	Added []Column `json:"added,omitempty"`
	Calls []Call   `json:"calls,omitempty"`
	// Traits is everything else that the state depends on, such as the size of a window.
	Traits map[string]string `json:"traits,omitempty"`
	// Tail is set for a materialized view and the step that materializes its rows. It spells the nearest stateful
	// operators or tables, and the filters and other steps without state that choose among their rows. [Match] ignores it.
	Tail string `json:"tail,omitempty"`
}

// SharedKey names the trait of a view that shows one of several rows which have the same key.
const SharedKey = "row shown of those with one key"

// Input is what an operator takes from one of its inputs.
type Input struct {
	// From lists the nearest stateful operators below by their IDs, and tables as "table:" and a name.
	From     []string `json:"from,omitempty"`
	Updating bool     `json:"updating,omitempty"`
	// Key is what an [Entry.Group] holds.
	Key []Column `json:"key,omitempty"`
	// Columns is what the operator stores of each row, if it stores rows.
	Columns []Column `json:"columns,omitempty"`
	// TTL is how many microseconds untouched state is kept, or zero for good. It may change.
	TTL int64 `json:"ttl,omitempty"`
}

// Column is a stored value. Its name serves only for messages.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Origin is how the value is computed from the columns of tables.
	Origin string `json:"origin"`
}

// Call is an aggregate. Its Origin spells the function with its arguments and filter.
type Call struct {
	Column
	Function string   `json:"function"`
	Args     []Column `json:"args,omitempty"`
	Distinct bool     `json:"distinct,omitempty"`
	Filter   string   `json:"filter,omitempty"`
	// Retracts means that the state is of the form from which rows can be taken out again.
	Retracts bool `json:"retracts,omitempty"`
	// Layout describes the accumulator of a Go function.
	Layout string `json:"layout,omitempty"`
}
