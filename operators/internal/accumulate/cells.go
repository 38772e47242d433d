package accumulate

import (
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/vec"
)

// These are the [cellKeeper]s. The order of their values is part of the checkpoint format.

func (c *count) appendCell(b []byte, group int32) []byte { return saved.AppendInt(b, *c.At(group)) }

func (c *count) readCell(r *saved.Reader, group int32) { *c.At(group) = r.Int64() }

func (s *integerSum) appendCell(b []byte, group int32) []byte {
	total := s.At(group)
	return saved.AppendInt(saved.AppendInt(b, total.count), total.sum)
}

func (s *integerSum) readCell(r *saved.Reader, group int32) {
	*s.At(group) = integerTotal{count: r.Int64(), sum: r.Int64()}
}

func (s *exactSum) appendTo(b []byte) []byte {
	return saved.AppendInt(saved.AppendWide(b, s.low), s.wraps)
}

func readExactSum(r *saved.Reader) exactSum { return exactSum{low: r.Wide(), wraps: r.Int64()} }

func (s *decimalSum) appendCell(b []byte, group int32) []byte {
	total := s.At(group)
	return total.sum.appendTo(saved.AppendInt(b, total.count))
}

func (s *decimalSum) readCell(r *saved.Reader, group int32) {
	*s.At(group) = decimalTotal{count: r.Int64(), sum: readExactSum(r)}
}

func (t *floatTotal) appendTo(b []byte) []byte {
	b = saved.AppendFloat(saved.AppendFloat(saved.AppendInt(b, t.count), t.sum), t.lost)
	return saved.AppendInt(saved.AppendInt(b, t.above), t.below)
}

func readFloatTotal(r *saved.Reader) floatTotal {
	return floatTotal{count: r.Int64(), sum: r.Float64(), lost: r.Float64(), above: r.Int64(), below: r.Int64()}
}

func (s *floatSum) appendCell(b []byte, group int32) []byte { return s.At(group).appendTo(b) }

func (s *floatSum) readCell(r *saved.Reader, group int32) { *s.At(group) = readFloatTotal(r) }

func (v *floatVariance) appendCell(b []byte, group int32) []byte {
	m := v.At(group)
	return m.squares.appendTo(m.sum.appendTo(saved.AppendFloat(b, m.origin)))
}

func (v *floatVariance) readCell(r *saved.Reader, group int32) {
	*v.At(group) = floatMoments{origin: r.Float64(), sum: readFloatTotal(r), squares: readFloatTotal(r)}
}

func (v *exactVariance) appendCell(b []byte, group int32) []byte {
	m := v.At(group)
	return saved.AppendInt(m.squares.appendTo(m.sum.appendTo(saved.AppendInt(b, m.count))), m.tooLarge)
}

func (v *exactVariance) readCell(r *saved.Reader, group int32) {
	*v.At(group) = exactMoments{count: r.Int64(), sum: readExactSum(r), squares: readExactSum(r), tooLarge: r.Int64()}
}

func (p *pick) appendCell(b []byte, group int32) []byte {
	if !*p.filled.At(group) {
		return b
	}
	return saved.AppendValue(b, p.held.Get(group))
}

func (p *pick) Warm(groups []int32) {
	p.filled.Warm(groups)
	p.held.Warm(groups)
}

func (p *pick) readCell(r *saved.Reader, group int32) { p.offer(group, r.ValueOf(p.held.Layout())) }

func (e *integerExtreme) appendCell(b []byte, group int32) []byte {
	if held := e.At(group); held.filled {
		return saved.AppendValue(b, vec.IntValue(held.value^e.flip))
	}
	return b
}

func (e *integerExtreme) readCell(r *saved.Reader, group int32) {
	e.At(group).offer(r.Int64() ^ e.flip)
}
