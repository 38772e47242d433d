package join

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// noRow stands for the side of a pair that is padded with NULLs.
const noRow int32 = -1

// pairs lists rows of the batch in hand beside encoded rows of the other input.
// A pair has noRow or "" for a side that is missing.
type pairs struct {
	own   []int32
	other []string
}

func (p *pairs) add(own int32, other string) {
	p.own, p.other = append(p.own, own), append(p.other, other)
}

func (p *pairs) reset() {
	clear(p.other)
	p.own, p.other = p.own[:0], p.other[:0]
}

// origin says where a column of a joined row comes from.
type origin struct {
	input, position int
	layout          vec.Layout
}

// assembler builds some columns of joined rows.
type assembler struct {
	codecs  [2]*state.Codec
	origins []origin
	rows    []int32
	// pool lends the columns of an output, which may also be the batch's own. Without it the same ones are filled each time.
	pool *vec.Pool
}

func newAssembler(node *plan.Join, codecs [2]*state.Codec, columns []*expr.Column) assembler {
	a := assembler{codecs: codecs}
	left, right := node.Left.Columns(), node.Right.Columns()
	for _, column := range columns {
		if at := expr.IndexOf(left, column); at >= 0 {
			a.origins = append(a.origins, origin{0, at, vec.LayoutOf(column.Type())})
		} else {
			a.origins = append(a.origins, origin{1, expr.IndexOf(right, column), vec.LayoutOf(column.Type())})
		}
	}
	return a
}

// assemble fills out from pairs whose own rows are those of a batch of the given input.
// The batch may be nil if every own row is missing.
func (a *assembler) assemble(out []*vec.Vector, input int, batch *vec.Batch, p *pairs) {
	padded, whole := false, batch != nil && len(p.own) == batch.Len
	a.rows = vec.Resized(a.rows, len(p.own))
	for i, row := range p.own {
		a.rows[i], padded, whole = max(row, 0), padded || row == noRow, whole && int(row) == i
	}
	others := a.codecs[1-input].Decoder(p.other)
	for i, from := range a.origins {
		if a.pool != nil {
			if whole && from.input == input && from.position >= 0 {
				out[i] = batch.Columns[from.position]
				continue
			}
			out[i] = a.pool.Vector(from.layout, len(p.own))
		}
		switch {
		case from.position < 0: // the mark, which is no input's
		case from.input != input:
			others.Column(from.position, out[i])
		case batch == nil:
			a.codecs[input].DecodeColumn(from.position, make([]string, len(p.own)), out[i])
		default:
			out[i].Gather(batch.Columns[from.position], a.rows)
			if padded {
				setMissing(out[i], p.own)
			}
		}
	}
}

func setMissing(column *vec.Vector, rows []int32) {
	for i, row := range rows {
		if row == noRow {
			column.SetNull(i)
		}
	}
}

func newVectors(n int) []*vec.Vector {
	pointers, vectors := make([]*vec.Vector, n), make([]vec.Vector, n)
	for i := range pointers {
		pointers[i] = &vectors[i]
	}
	return pointers
}

// condition tests pairs against what a join asks beyond equal keys.
type condition struct {
	assembler
	program *expr.Program
	columns []*vec.Vector
}

// newCondition returns nil if every pair passes.
func newCondition(node *plan.Join, codecs [2]*state.Codec, env *expr.Env) (c *condition, err error) {
	if !expr.IsBool(node.Condition, true) {
		read := expr.ColumnsOf(node.Condition).Sorted()
		c = &condition{assembler: newAssembler(node, codecs, read), columns: newVectors(len(read))}
		c.program, err = expr.Compile([]expr.Expr{node.Condition}, read, env)
	}
	return c, err
}

// test returns a BOOLEAN for each pair, valid until the next call.
func (c *condition) test(input int, batch *vec.Batch, p *pairs) (*vec.Vector, error) {
	c.assemble(c.columns, input, batch, p)
	holds, err := c.program.Eval(c.columns, len(p.own))
	if err != nil {
		return nil, err
	}
	return holds[0], nil
}

// eachPassing visits in order the position of each pair that passes. A nil condition passes all.
func (c *condition) eachPassing(input int, batch *vec.Batch, p *pairs, visit func(int)) (err error) {
	for start := 0; start < len(p.own); start += 2 * vec.BatchSize {
		end := min(start+2*vec.BatchSize, len(p.own))
		var holds *vec.Vector
		if c != nil {
			if holds, err = c.test(input, batch, &pairs{p.own[start:end], p.other[start:end]}); err != nil {
				return err
			}
		}
		for i := start; i < end; i++ {
			if c == nil || holds.IsTrue(i-start) {
				visit(i)
			}
		}
	}
	return nil
}

// output gathers a join's changes and emits them in batches.
type output struct {
	assembler
	host   op.Host
	markAt int // the position of the mark, or -1

	input int
	batch *vec.Batch
	pairs pairs
	kinds op.Kinds
	marks []int64
}

func newOutput(node *plan.Join, codecs [2]*state.Codec, host op.Host) *output {
	o := &output{assembler: newAssembler(node, codecs, node.Columns()), host: host, markAt: -1}
	if o.pool = host.Pool(); node.Mark != nil {
		o.markAt = expr.IndexOf(node.Columns(), node.Mark)
	}
	return o
}

// begin names the batch that the next changes' own rows belong to.
func (o *output) begin(input int, batch *vec.Batch) { o.input, o.batch = input, batch }

func (o *output) add(kind changelog.Kind, own int32, other string) {
	o.pairs.add(own, other)
	if o.kinds.Add(kind); o.kinds.Len() >= o.host.BatchSize() && kind != changelog.UpdateBefore ||
		o.kinds.Len() > 2*o.host.BatchSize() {
		o.flush()
	}
}

func (o *output) addMarked(kind changelog.Kind, own int32, other string, mark bool) {
	o.marks = append(o.marks, vec.Bit(mark))
	o.add(kind, own, other)
}

func (o *output) flush() {
	if o.kinds.Len() == 0 {
		return
	}
	columns := make([]*vec.Vector, len(o.origins))
	o.assemble(columns, o.input, o.batch, &o.pairs)
	if o.markAt >= 0 {
		copy(columns[o.markAt].Ints, o.marks)
	}
	o.marks = o.marks[:0]
	o.pairs.reset()
	o.host.Emit(o.kinds.Batch(columns))
}
