package plan

import "github.com/freshet-sql/freshet/internal/expr"

// Reencoding is a change in how a table's history is written down.
type Reencoding uint8

// The ways to re-encode a changelog.
const (
	// Normalize turns upserts into a retract stream, by keeping the row of each key.
	Normalize Reencoding = iota
	// DropBefore removes each UPDATE_BEFORE. An UPDATE_AFTER with the same key must follow each one.
	DropBefore
	// BeforeToDelete removes an UPDATE_BEFORE if the next change replaces its key, and otherwise makes it a delete.
	BeforeToDelete
	// Settle holds everything until the input ends, and gives the rows that are left as inserts.
	Settle
)

// Reencode gives the same table as its input by other changes.
type Reencode struct {
	Input Node
	How   Reencoding
	Key   []*expr.Column
}

// Inputs implements [Node].
func (r *Reencode) Inputs() []Node { return []Node{r.Input} }

// Columns implements [Node].
func (r *Reencode) Columns() []*expr.Column { return r.Input.Columns() }

// Map implements [Node].
func (r *Reencode) Map(m Mapper) Node { return &Reencode{m.input(r.Input), r.How, m.columns(r.Key)} }

// Describe implements [Node].
func (r *Reencode) Describe(d *Description) {
	d.Title = [...]string{"Normalize", "DropUpdateBefore", "ToUpserts", "Settle"}[r.How]
	d.addColumns("by", r.Key...)
}
