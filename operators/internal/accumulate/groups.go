package accumulate

import (
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Groups is a [Set] that takes a retract stream, and knows how many rows each group has.
type Groups struct {
	set *Set
	// rows is the set's own COUNT(*) if it has one, and otherwise hidden is set.
	rows   *count
	hidden bool
	// earlier is the rows that came before a restore added that COUNT(*). Nearly always it is empty.
	earlier paged.Array[int64]
}

// NewGroups returns groups that are all empty.
func (p *Program) NewGroups() *Groups {
	set := p.NewSet()
	for i, call := range p.calls {
		if rows, ok := set.accumulators[i].(*count); ok && len(call.Args) == 0 && call.Filter == nil {
			return &Groups{set: set, rows: rows}
		}
	}
	return &Groups{set: set, rows: &count{}, hidden: true}
}

// CountsRows reports whether one of the calls is COUNT(*).
func (g *Groups) CountsRows() bool { return !g.hidden }

// Grow makes room for the groups below a bound. Call it before they are used.
func (g *Groups) Grow(bound int) {
	g.set.Grow(bound)
	g.rows.grow(bound)
}

// Size returns how many rows a group has.
func (g *Groups) Size(group int32) int64 {
	if int(group) < g.earlier.Len() {
		return *g.rows.At(group) + *g.earlier.At(group)
	}
	return *g.rows.At(group)
}

// WarmSizes brings the sizes of some groups into the cache.
func (g *Groups) WarmSizes(groups []int32) { g.rows.Warm(groups) }

// Admitted is a batch that is ready for [Groups.Apply].
type Admitted struct {
	batch  *vec.Batch
	groups []int32
	// Weights has 1 for a row that is added, -1 for one that is taken out, and 0 for one that was dropped.
	Weights []int32
	// Emptied lists the rows that take out the last of their group. There the group starts afresh, so
	// that nothing is left of a retraction which did not match the row that it took out.
	Emptied []int32
}

// Admit weighs the rows of a batch, given their groups, and drops each retraction from an empty group.
// It changes no group. The result is valid until the next call for the same program.
func (g *Groups) Admit(in *dataflow.Context, batch *vec.Batch, groups []int32) Admitted {
	a := &g.set.program.admitted
	a.Weights, a.Emptied = Weights(a.Weights, batch), a.Emptied[:0]
	if len(batch.Kinds) > 0 {
		for row, group := range groups {
			switch size := g.Size(group) + int64(a.Weights[row]); {
			case size < 0:
				a.Weights[row] = 0
				in.Drop(dataflow.Unmatched, 0, batch, row)
			case size == 0:
				a.Emptied = append(a.Emptied, int32(row))
			}
			*g.rows.At(group) += int64(a.Weights[row])
		}
		for row, group := range groups {
			*g.rows.At(group) -= int64(a.Weights[row])
		}
	}
	return Admitted{batch, groups, a.Weights, a.Emptied}
}

// Apply is [Set.Update] for admitted rows.
func (g *Groups) Apply(a Admitted, running []*vec.Vector) error {
	if g.hidden {
		g.rows.addAll(a.groups, a.Weights, nil, nil)
	}
	for _, row := range a.Emptied {
		g.clearEarlier(a.groups[row])
	}
	return g.set.update(a.batch, feed{groups: a.groups, weights: a.Weights, emptied: a.Emptied}, running)
}

// Add admits and applies rows for a result that is given only once. As in Flink, a group then does not start afresh.
func (g *Groups) Add(in *dataflow.Context, batch *vec.Batch, groups []int32) error {
	admitted := g.Admit(in, batch, groups)
	admitted.Emptied = nil
	return g.Apply(admitted, nil)
}

// AppendValues is [Set.AppendValues].
func (g *Groups) AppendValues(out []*vec.Vector, groups []int32) error {
	return g.set.AppendValues(out, groups)
}

// Merge is [Set.Merge].
func (g *Groups) Merge(into []int32, from *Groups, groups []int32) error {
	if g.hidden {
		g.rows.mergeAll(into, from.rows, groups)
	}
	if from.earlier.Len() > 0 {
		for i, group := range groups {
			g.addEarlier(into[i], from.Size(group)-*from.rows.At(group))
		}
	}
	return g.set.Merge(into, from.set, groups)
}

// Clear empties a group and frees what it held.
func (g *Groups) Clear(group int32) {
	g.set.Clear(group)
	g.rows.clear(group)
	g.clearEarlier(group)
}

// Reset empties every group and ends any tracking. It keeps the memory of plain cells.
func (g *Groups) Reset() {
	g.set.reset()
	if g.hidden {
		g.rows.Clear()
	}
	g.earlier = paged.Array[int64]{}
}

func (g *Groups) addEarlier(group int32, rows int64) {
	if rows != 0 {
		g.earlier.Grow(int(group) + 1)
		*g.earlier.At(group) += rows
	}
}

func (g *Groups) clearEarlier(group int32) {
	if int(group) < g.earlier.Len() {
		*g.earlier.At(group) = 0
	}
}

// Track is [Set.Track]. The owner's entry for each group must start with [Groups.Contents].
func (g *Groups) Track(journal *state.Journal, groups state.Namer) { g.set.Track(journal, groups) }

// Contents is the cells of a group, and then its size.
func (g *Groups) Contents() state.Contents {
	return state.Contents{
		Append: func(b []byte, group int32) []byte { return saved.AppendInt(g.set.AppendCells(b, group), g.Size(group)) },
		Read:   g.read,
		Warm:   func(groups []int32) { g.set.warmCells(groups); g.WarmSizes(groups) },
	}
}

func (g *Groups) read(r *saved.Reader, group int32) {
	if int(group) >= g.set.bound {
		g.Grow(int(group) + 1 + min(int(group)/8, vec.BatchSize)) // and for some that are yet to be read
	}
	g.set.ReadCells(r, group)
	if size := r.Int64(); g.hidden {
		*g.rows.At(group) = size
	} else {
		g.addEarlier(group, size-g.Size(group))
	}
}
