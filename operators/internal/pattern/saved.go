package pattern

import (
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Stores describes the operator's state for its shape: whether it holds rows of the input,
// and which columns it keeps of those in partial matches.
func Stores(node *plan.Match) (rows bool, kept []*expr.Column) {
	return holdsRows(node), keptColumns(node, true)
}

func (o *Operator) track() {
	m, journal := o.matcher, o.host.Journal
	o.Keeper = journal
	if o.pending != nil {
		o.pending.Track(journal, saved.Rows, m.keys.Positions)
	}
	if !o.node.Processing {
		o.host.TrackWatermark(&o.watermark)
	}
	// A row that comes to a partition goes to all its attempts, so these are written together.
	m.log = m.keys.Track(journal, saved.Keys, state.Contents{Append: m.appendPartition, Read: m.readPartition})
	m.history.rows.TrackIn(journal, saved.AddedRows, state.RowForm{Keys: m.keys, Coding: m.history.codec})
	journal.AfterRestore(m.resume)
}

// appendPartition keeps the order of each heap, which decides among matches of the same rows.
func (m *matcher) appendPartition(b []byte, key int32) []byte {
	p := m.partitions.At(key)
	for _, heap := range [...]queue{p.partial, p.complete} {
		b = saved.AppendInt(b, int64(len(heap)))
		for _, entry := range heap {
			b = m.appendAttempt(b, entry.id, p.trail.first)
		}
	}
	return b
}

func (m *matcher) appendAttempt(b []byte, id int32, first int64) []byte {
	at := &m.attempts.all[id]
	if b = saved.AppendInt(b, int64(at.length)); id == blank {
		return b
	}
	b = saved.AppendInt(saved.AppendInt(saved.AppendInt(b, at.start-first), at.time), at.serial)
	b = saved.AppendInt(b, int64(at.variable))
	for _, begin := range m.attempts.beginsOf(id)[1 : at.variable+1] {
		b = saved.AppendInt(b, int64(begin))
	}
	return b
}

func (m *matcher) readPartition(r *saved.Reader, key int32) {
	m.partitions.Grow(int(key) + 1)
	p := m.partitions.At(key)
	for _, heap := range [...]*queue{&p.partial, &p.complete} {
		for count := r.Int64(); count > 0 && r.Err() == nil; count-- {
			*heap = append(*heap, m.queued(m.readAttempt(r)))
		}
	}
}

func (m *matcher) readAttempt(r *saved.Reader) int32 {
	length := r.Int64()
	if length == 0 {
		return blank
	}
	at := attempt{start: r.Int64(), time: r.Int64(), serial: r.Int64(), length: int32(length), variable: int32(r.Int64())}
	if r.Require(at.length > 0 && at.start >= 0 && at.variable >= 0 && int(at.variable) < len(m.conditions)); r.Err() != nil {
		return blank
	}
	id := m.attempts.fork(blank)
	m.attempts.all[id], m.serial = at, max(m.serial, at.serial+1)
	begins := m.attempts.beginsOf(id)
	for variable := int32(1); variable <= at.variable; variable++ {
		begins[variable] = int32(r.Int64())
		r.Require(begins[variable-1] <= begins[variable] && begins[variable] < at.length)
	}
	return id
}

// resume rebuilds what follows from the restored attempts and their rows.
func (m *matcher) resume() error {
	m.partitions.Grow(m.keys.Bound())
	for key := range int32(m.keys.Bound()) {
		p := m.partitions.At(key)
		for id := range m.history.rows.All(key) {
			p.trail.rows = append(p.trail.rows, id)
		}
		m.setDeadline(key)
	}
	for _, c := range m.conditions {
		for i, tally := range c.tallies {
			if err := m.recount(tally, m.node.Pattern[c.variable].Reads.Tallies[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// recount gives a tally the rows of each attempt that may still be asked for it.
func (m *matcher) recount(t *runningTally, planned plan.Tally) error {
	t.taken.Grow(len(m.attempts.all))
	positions := expr.Positions(m.history.layout, tallied(planned).Sorted())
	var rows []string
	var groups []int32
	fold := func() error {
		for i, position := range positions {
			m.history.codec.DecodeColumn(position, rows, t.input.Columns[i])
		}
		err := t.fold(t.taken, groups)
		rows, groups = rows[:0], groups[:0]
		return err
	}
	for key := range int32(m.keys.Bound()) {
		p := m.partitions.At(key)
		for _, entry := range p.partial {
			if int(m.attempts.all[entry.id].variable) > t.owner {
				continue
			}
			for run := m.attempts.run(entry.id, t.variable); run.from < run.to; run.from++ {
				rows, groups = append(rows, m.history.at(&p.trail, entry.start+int64(run.from))), append(groups, entry.id)
			}
			if len(rows) < vec.BatchSize {
				continue
			}
			if err := fold(); err != nil {
				return err
			}
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return fold()
}
