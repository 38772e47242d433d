// Package infer derives what holds for the output of a node from what holds for its inputs.
package infer

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
)

// Properties are what is known about a node's output.
type Properties struct {
	// Mode is the kinds of change that it can hold.
	Mode changelog.Mode
	// Keys each identify a row: whatever the parallelism, at most one row has each value of a key at
	// any point of the stream. An empty key means that there is at most one row.
	Keys []expr.ColumnSet
	// Paired means that each UPDATE_BEFORE is followed by an UPDATE_AFTER with the same keys.
	Paired bool
	// Apart means that other changes may come between those two, and so may the end of a batch.
	Apart bool
	// Roles holds the columns that have a meaning in time.
	Roles Roles

	settled bool
}

// Updating reports whether rows can be taken back.
func (p *Properties) Updating() bool { return p.Mode != changelog.Append }

// Cache infers the properties of each node once.
type Cache struct {
	// Batch means that operators which can wait for the end of their input do so.
	Batch bool
	// Settled asks for the keys that hold between epochs, when no update is half done.
	Settled bool
	known   map[plan.Node]*Properties
}

// Of returns the properties of a node. They must not be changed.
func (c *Cache) Of(n plan.Node) *Properties {
	if p := c.known[n]; p != nil {
		return p
	}
	var inputs []*Properties
	for _, input := range n.Inputs() {
		inputs = append(inputs, c.Of(input))
	}
	p := &Properties{Mode: mode(n, inputs, c.Batch), Paired: paired(n, inputs), Apart: apart(n, inputs), Roles: roles(n, inputs, c.Batch), settled: c.Settled}
	output := plan.Outputs(n)
	for _, key := range keys(n, inputs) {
		if key.SubsetOf(output) && len(p.Keys) < mostKeys && !p.UniqueOn(key) {
			p.Keys = append(p.Keys, key)
		}
	}
	if c.known == nil {
		c.known = map[plan.Node]*Properties{}
	}
	c.known[n] = p
	return p
}
