// Package checkpoint keeps the checkpoints and savepoints of one engine in a storage.
package checkpoint

import "github.com/freshet-sql/freshet/internal/saved"

// Kind is what sort of thing owns some state.
type Kind string

// The kinds of owner.
const (
	Job   Kind = "job"
	View  Kind = "view"
	Table Kind = "table" // one that is fed from Go
	// Writers owns the positions that the host has attached to its commits.
	Writers Kind = "writers"
)

// Name is what state belongs to.
type Name struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
}

// Owner is all that a checkpoint holds for one name. Each is of one moment, but one that has stopped is of an earlier moment than the rest.
type Owner struct {
	Name
	// Version counts the changes of a table or view, from a random start.
	Version int64 `json:"version,omitempty"`
	// Inputs holds the Version of each table and view that a job or view reads, by name.
	Inputs map[string]int64 `json:"inputs,omitempty"`
	// Sources are its connectors' readers.
	Sources []Source `json:"sources,omitempty"`
	// Positions are those that Go writers have attached to their commits, by the writer's name.
	Positions map[string]string `json:"positions,omitempty"`
	// Ended marks a table whose input is complete.
	Ended bool `json:"ended,omitempty"`
	// Overran names a table that a job may have written to after this state was saved, before it failed.
	Overran string `json:"overran,omitempty"`
	// Rules are the planner's rewrites that made its plan.
	Rules     []string   `json:"rules,omitempty"`
	Operators []Operator `json:"operators,omitempty"`
}

// Source is how far a table has been read.
type Source struct {
	Table    string `json:"table"`
	Position string `json:"position,omitempty"`
	Finished bool   `json:"finished,omitempty"`
}

// Operator is the state of one stateful operator, over all its instances.
type Operator struct {
	Shape     saved.Shape `json:"shape"`
	Watermark int64       `json:"watermark"`
	// Emitted is the watermark of its output.
	Emitted int64 `json:"emitted,omitempty"`
	// Finished marks one whose input was complete.
	Finished bool `json:"finished,omitempty"`
}
