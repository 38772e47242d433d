package pattern

import (
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/plan"
)

// moment is when a match became certain: the time, and among equal times the serial of the row that caused it.
type moment struct{ time, serial int64 }

// settle reports each complete match of a partition that no earlier attempt can overtake, ends the
// attempts that it skips, and forgets the rows that no attempt has any more.
func (m *matcher) settle(key int32, now moment) error {
	p := m.partitions.At(key)
	for len(p.complete) > 0 && p.complete[0].start <= p.partial[0].start {
		id := p.complete.pop()
		resume, err := m.resumeAfter(id)
		if err != nil {
			return err
		}
		if err := m.output.add(key, &p.trail, id, now); err != nil {
			return err
		}
		m.end(id)
		p.partial.dropBefore(resume, m.end)
		p.complete.dropBefore(resume, m.end)
	}
	m.history.forgetBefore(key, &p.trail, p.partial[0].start)
	return nil
}

// resumeAfter returns the earliest position at which a match may start after this one.
func (m *matcher) resumeAfter(id int32) (int64, error) {
	match, skip := &m.attempts.all[id], m.node.Skip
	switch skip.Kind {
	case plan.SkipToNextRow:
		return match.start + 1, nil
	case plan.SkipPastLastRow:
		return match.start + int64(match.length), nil
	}
	row, found := m.attempts.run(id, skip.Variable).picked(&plan.Pick{First: skip.Kind == plan.SkipToFirst})
	if found && row > 0 {
		return match.start + int64(row), nil
	}
	why := "it has no row in this match"
	if found {
		why = "that is the first row of the match, which would be found again for ever"
	}
	return 0, skip.Wrap(diag.Errorf(diag.ErrBadValue, "cannot skip to %s after a match: %s", diag.Quote(m.node.Pattern[skip.Variable].Name), why))
}

// deadline returns when the earliest attempt of a partition runs out of time, if one will.
func (m *matcher) deadline(p *partition) (moment, bool) {
	if m.node.Within == 0 || p.idle() {
		return moment{}, false
	}
	earliest := &m.attempts.all[p.partial[0].id]
	return moment{earliest.time + m.node.Within, earliest.serial}, true
}

func (m *matcher) setDeadline(key int32) {
	p := m.partitions.At(key)
	if due, ok := m.deadline(p); ok && !p.timed {
		p.timed = true
		m.deadlines.Set(due.time, key)
	}
}

// expire ends the attempts of a partition that are out of time, one deadline after another.
func (m *matcher) expire(key int32, now int64) error {
	p := m.partitions.At(key)
	for due, ok := m.deadline(p); ok && due.time <= now; due, ok = m.deadline(p) {
		// Entries are put back in order, never beyond the place that they are read from.
		entries := p.partial
		p.partial = p.partial[:0]
		for _, entry := range entries {
			if entry.id != blank && m.attempts.all[entry.id].time+m.node.Within <= due.time {
				m.end(entry.id)
			} else {
				p.partial.push(entry)
			}
		}
		if err := m.settle(key, due); err != nil {
			return err
		}
	}
	return nil
}

// passTime expires the attempts of every partition, emits the matches so far, and frees idle partitions.
func (m *matcher) passTime(now int64) error {
	for _, key := range m.deadlines.Due(now) {
		m.partitions.At(key).timed = false
		if err := m.expire(key, now); err != nil {
			return err
		}
		m.setDeadline(key)
		m.touched = append(m.touched, key)
	}
	m.freeEnded()
	if err := m.output.emit(m.keys.Keys); err != nil {
		return err
	}
	for _, key := range m.touched {
		if p := m.partitions.At(key); p.idle() {
			m.keys.Delete(key)
			p.shrink()
		} else {
			m.log.Change(key)
		}
	}
	m.touched = m.touched[:0]
	return nil
}

// shrink lets go of the memory of an idle partition, unless it is little enough to leave to the next key.
func (p *partition) shrink() {
	const reusable = 64
	if cap(p.partial)+cap(p.complete)+cap(p.trail.rows) > reusable {
		*p = partition{timed: p.timed}
	}
}
