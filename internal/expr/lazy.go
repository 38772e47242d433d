package expr

import "github.com/freshet-sql/freshet/internal/vec"

// connective compiles AND or OR. A term that can fail sees only the rows still undecided,
// so that b <> 0 AND a / b > 1 is safe.
func (c *compiler) connective(call *Call) (int, error) {
	decisive := vec.Bit(call.Func == orFunction)
	slot, out := c.newSlot(call)
	scratch := c.program.scratch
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
		c.addStep(func(slots []*vec.Vector, n int) error {
			if i == 0 {
				scratch.resize(out, n)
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
			combine(out, int(row), values[0], i, decisive)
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
		bits := out.Ints[:len(term.Ints)]
		for row, bit := range term.Ints {
			bits[row] |= bit
		}
	default:
		bits := out.Ints[:len(term.Ints)]
		for row, bit := range term.Ints {
			bits[row] &= bit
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

type compiledChoice struct {
	call *Call
	slot int
}

// mostSharedChoices bounds the search of [compiler.knownChoice].
const mostSharedChoices = 64

// knownChoice returns the slot of a CASE that the program computes already.
func (c *compiler) knownChoice(call *Call) (slot int, ok bool) {
	for _, known := range c.choices {
		if Equal(known.call, call) {
			return known.slot, true
		}
	}
	return 0, false
}

// choice compiles CASE. Each condition decides the rows that no earlier one took, and each
// result fills those that chose it. One that can fail, or is costly, sees no others.
func (c *compiler) choice(call *Call) (int, error) {
	if slot, ok := c.knownChoice(call); ok {
		return slot, nil
	}
	// Every row meets the first condition, and the others often share parts with it.
	first, err := c.compile(call.Args[0])
	if err != nil {
		return 0, err
	}
	ch := &chooser{scratch: c.program.scratch, branches: make([]*branch, len(call.Args))}
	for i, arg := range append([]Expr{c.standIn(first, call.Args[0])}, call.Args[1:]...) {
		if ch.branches[i], err = c.branch(arg); err != nil {
			return 0, err
		}
	}
	var slot int
	slot, ch.out = c.newSlot(call)
	c.addStep(ch.run)
	if text := c.program.text; ch.out.Layout == vec.String {
		c.addStep(func([]*vec.Vector, int) error { return text.spend(ch.out) })
	}
	if len(c.choices) < mostSharedChoices && !IsVolatile(call) {
		c.choices = append(c.choices, compiledChoice{call, slot})
	}
	return slot, nil
}

type chooser struct {
	scratch      *scratch
	branches     []*branch // conditions and results in turn, and then the ELSE
	out          *vec.Vector
	holds        vec.Vector
	open, chosen []int32
}

func (c *chooser) run(slots []*vec.Vector, n int) error {
	c.scratch.resize(c.out, n)
	c.open, c.chosen = vec.Resized(c.open, n), vec.Resized(c.chosen, n)
	open, rest := c.open, c.branches
	for row := range open {
		open[row] = int32(row)
	}
	for ; len(open) > 0 && len(rest) > 1; rest = rest[2:] {
		holds, err := rest[0].evalInPlace(slots, n, open, &c.holds)
		if err != nil {
			return err
		}
		taken := split(holds, open, c.chosen)
		open = open[:len(open)-taken]
		if err := rest[1].fill(c.out, slots, c.chosen[:taken]); err != nil {
			return err
		}
	}
	return rest[0].fill(c.out, slots, open)
}

// split moves the rows at which holds is TRUE to the start of chosen, and the others to the start of rows.
// Writing each to both and advancing by the bit leaves no branch to mispredict.
func split(holds *vec.Vector, rows, chosen []int32) (taken int) {
	bits, nulls := holds.Ints, holds.Nulls
	for i, row := range rows {
		chosen[taken], rows[i-taken] = row, row
		bit := vec.Bit(bits[row] != 0)
		if len(nulls) > 0 {
			bit &^= vec.Bit(nulls[row])
		}
		taken += int(bit)
	}
	return taken
}
