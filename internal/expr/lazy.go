package expr

import "github.com/freshet-sql/freshet/internal/vec"

// branch evaluates an expression on some of a batch's rows only.
type branch struct {
	program  *Program
	sources  []int // the outer program's slot for each column that the branch reads
	gathered []vec.Vector
	columns  []*vec.Vector
}

func (c *compiler) branch(e Expr) (*branch, error) {
	e = c.reuse(e)
	reads := ColumnsOf(e).Sorted()
	program, err := Compile([]Expr{e}, reads, c.env)
	if err != nil {
		return nil, err
	}
	b := &branch{program: program, gathered: make([]vec.Vector, len(reads)), columns: make([]*vec.Vector, len(reads))}
	for _, column := range reads {
		slot, err := c.compile(column)
		if err != nil {
			return nil, err
		}
		b.sources = append(b.sources, slot)
	}
	return b, nil
}

// reuse replaces the calls in e that the program already computes with columns that stand for their slots.
func (c *compiler) reuse(e Expr) Expr {
	return Rewrite(e, func(e Expr) Expr {
		call, ok := e.(*Call)
		if !ok {
			return e
		}
		argSlots := make([]int, len(call.Args))
		for i, arg := range call.Args {
			if _, pending := arg.(*Call); pending {
				return e
			}
			argSlots[i], _ = c.compile(arg) // a missing column is reported by the branch
		}
		description, shared := describeCall(call, argSlots)
		slot, ok := c.computed[description]
		if !ok || !shared {
			return e
		}
		return c.standIn(slot, e)
	})
}

func (c *compiler) standIn(slot int, e Expr) *Column {
	c.lastID--
	c.reused[c.lastID] = slot
	return &Column{ID: c.lastID, DataType: e.Type()}
}

// eval returns one value for each of rows, which ascend through a batch of n.
func (b *branch) eval(slots []*vec.Vector, n int, rows []int32) (*vec.Vector, error) {
	for i, source := range b.sources {
		if b.columns[i] = slots[source]; len(rows) < n {
			b.gathered[i].Gather(slots[source], rows)
			b.columns[i] = &b.gathered[i]
		}
	}
	results, err := b.program.Eval(b.columns, len(rows))
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

// connective compiles AND or OR. A term that can fail sees only the rows still undecided,
// so that b <> 0 AND a / b > 1 is safe.
func (c *compiler) connective(call *Call) (int, error) {
	decisive := vec.Bit(call.Func == orFunction)
	slot, out := c.newSlot(call)
	for i, term := range call.Args {
		if i > 0 && CanFail(term) {
			if err := c.guardedTerm(term, decisive, out); err != nil {
				return 0, err
			}
			continue
		}
		termSlot, err := c.compile(term)
		if err != nil {
			return 0, err
		}
		c.addStep(func(slots []*vec.Vector, _ int) error {
			if i == 0 {
				out.Resize(0)
				out.AppendVector(slots[termSlot])
			} else {
				combineAll(out, slots[termSlot], decisive)
			}
			return nil
		})
	}
	return slot, nil
}

func (c *compiler) guardedTerm(term Expr, decisive int64, out *vec.Vector) error {
	guarded, err := c.branch(term)
	if err != nil {
		return err
	}
	var undecided []int32
	c.addStep(func(slots []*vec.Vector, n int) error {
		undecided = undecided[:0]
		for row, bit := range out.Ints {
			if bit != decisive || out.IsNull(row) {
				undecided = append(undecided, int32(row))
			}
		}
		if len(undecided) == 0 {
			return nil
		}
		values, err := guarded.eval(slots, n, undecided)
		if err != nil {
			return err
		}
		for i, row := range undecided {
			combine(out, int(row), values, i, decisive)
		}
		return nil
	})
	return nil
}

func combineAll(out, term *vec.Vector, decisive int64) {
	switch {
	case out.HasNulls() || term.HasNulls():
		for row, bit := range out.Ints {
			if bit != decisive || out.IsNull(row) {
				combine(out, row, term, row, decisive)
			}
		}
	case decisive == 1:
		for row, bit := range term.Ints {
			out.Ints[row] |= bit
		}
	default:
		for row, bit := range term.Ints {
			out.Ints[row] &= bit
		}
	}
}

// combine folds the i-th value of a term into an undecided row, by three-valued logic.
func combine(out *vec.Vector, row int, term *vec.Vector, i int, decisive int64) {
	if term.IsNull(i) {
		out.SetNull(row)
	} else if term.Ints[i] == decisive {
		out.Set(row, vec.IntValue(decisive))
	}
}

// choice compiles CASE. Each condition sees the rows that no earlier one took,
// and each result only the rows that chose it.
func (c *compiler) choice(call *Call) (int, error) {
	// Every row meets the first condition, and the others often share parts with it.
	first, err := c.compile(call.Args[0])
	if err != nil {
		return 0, err
	}
	branches := make([]*branch, len(call.Args))
	for i, arg := range append([]Expr{c.standIn(first, call.Args[0])}, call.Args[1:]...) {
		if branches[i], err = c.branch(arg); err != nil {
			return 0, err
		}
	}
	slot, out := c.newSlot(call)
	var open, chosen []int32
	c.addStep(func(slots []*vec.Vector, n int) error {
		out.Resize(n)
		open = vec.Resized(open, n)
		for row := range open {
			open[row] = int32(row)
		}
		for rest := branches; len(open) > 0; rest = rest[1:] {
			if len(rest) == 1 {
				return rest[0].fill(out, slots, open)
			}
			holds, err := rest[0].eval(slots, n, open)
			if err != nil {
				return err
			}
			chosen, open = split(holds, open, chosen[:0])
			rest = rest[1:]
			if err := rest[0].fill(out, slots, chosen); err != nil {
				return err
			}
		}
		return nil
	})
	return slot, nil
}

// fill stores the branch's value in the given rows of out.
func (b *branch) fill(out *vec.Vector, slots []*vec.Vector, rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	values, err := b.eval(slots, out.Len(), rows)
	if err == nil {
		out.Scatter(values, rows)
	}
	return err
}

// split moves the rows for which holds is TRUE to chosen, and keeps the others in place.
func split(holds *vec.Vector, rows, chosen []int32) (taken, left []int32) {
	left = rows[:0]
	for i, row := range rows {
		if holds.IsTrue(i) {
			chosen = append(chosen, row)
		} else {
			left = append(left, row)
		}
	}
	return chosen, left
}
