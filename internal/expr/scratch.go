package expr

import "github.com/freshet-sql/freshet/internal/vec"

// fewRows is how many values a working vector may keep room for between batches.
const fewRows = 32

// scratch is the working memory of a program and its branches.
type scratch struct {
	pool     *vec.Pool // nil if the memory is the program's own
	lent     vec.Batch
	grown    []*vec.Vector // those with room for more than fewRows
	programs []*Program
}

// resize is [vec.Vector.Resize], and reports whether v has new memory.
func (s *scratch) resize(v *vec.Vector, n int) (fresh bool) {
	room := roomOf(v)
	if n > max(room, fewRows) {
		if room <= fewRows {
			s.grown = append(s.grown, v)
		}
		if s.pool != nil {
			s.borrow(v, n)
		}
	}
	v.Resize(n)
	return n > room
}

func roomOf(v *vec.Vector) int { return cap(v.Ints) + cap(v.Floats) + cap(v.Wides) + cap(v.Strings) }

func (s *scratch) borrow(v *vec.Vector, n int) {
	lent := s.pool.Vector(v.Layout, n)
	s.lent.Columns = append(s.lent.Columns, lent)
	v.Ints, v.Floats, v.Wides, v.Strings = lent.Ints, lent.Floats, lent.Wides, lent.Strings
	// What stays under a NULL must be safe to read as v's type, as another type's values may not be.
	clear(v.Ints[:cap(v.Ints)])
	clear(v.Wides[:cap(v.Wides)])
	clear(v.Strings[:cap(v.Strings)])
}

// gather is [vec.Vector.Gather].
func (s *scratch) gather(v, from *vec.Vector, rows []int32) {
	v.Layout = from.Layout
	s.resize(v, len(rows))
	v.Gather(from, rows)
}

// repeat makes v, which holds no other value, n times a constant.
func (s *scratch) repeat(v *vec.Vector, value vec.Value, n int) {
	if s.resize(v, n) && !value.IsNull() {
		v.Set(0, value)
		spread(v.Ints)
		spread(v.Floats)
		spread(v.Wides)
		spread(v.Strings)
	}
	if value.IsNull() && n > 0 {
		v.Nulls = vec.Resized(v.Nulls, n)
		v.Nulls[0] = true
		spread(v.Nulls[:n:n])
	}
}

// spread copies the first value over the whole capacity.
func spread[T any](values []T) {
	values = values[:cap(values)]
	for done := 1; done < len(values); done *= 2 {
		copy(values[done:], values[:done])
	}
}

func (s *scratch) release() {
	if len(s.grown) == 0 {
		return
	}
	for _, v := range s.grown {
		*v = vec.Vector{Layout: v.Layout, Nulls: v.Nulls[:0]}
	}
	s.lent.Hold()
	s.lent.Release()
	clear(s.lent.Columns)
	s.grown, s.lent.Columns = s.grown[:0], s.lent.Columns[:0]
}

// Release gives up the memory that large batches have made the program take, and with it the last results.
func (p *Program) Release() {
	p.scratch.release()
	for _, program := range p.scratch.programs {
		clear(program.slots[:program.inputs])
		clear(program.results)
	}
}
