package pattern

import (
	"math"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// maxAttempts is how many partial matches a partition may have. Each costs time for every row.
const maxAttempts = 100_000

// matcher finds the matches in rows that come in order.
type matcher struct {
	node         *plan.Match
	host         op.Host
	lastRequired int // the last variable that needs a row
	conditions   []*condition
	tallies      []*runningTally // of all the conditions
	output       *output

	keys       op.Keyed
	log        *state.Log
	partitions paged.Array[partition]
	attempts   *attempts
	history    *history
	// deadlines holds at most one timer for each key number, no later than its earliest attempt runs out of time.
	deadlines state.Timers
	serial    int64 // how many rows came before the batch in hand

	// The batch in hand.
	batch   *vec.Batch
	times   []int64
	keyOf   []int32
	next    []int32 // for each row, the next of its partition
	touched []int32 // keys whose partitions may have become empty

	// The round in hand.
	round     []int32
	trials    []trial
	verdicts  []verdict
	moves     []move
	undecided []int32
	completed queue   // by the row in hand
	ended     []int32 // attempts whose numbers are free once the round is over
}

// partition is the state of one key.
type partition struct {
	// partial always holds the blank attempt. Those in complete wait for an earlier partial one to end.
	partial, complete queue
	trail             trail
	timed             bool
	nextRow           int32 // scratch
}

// idle reports whether there is no attempt but the blank one.
func (p *partition) idle() bool { return len(p.partial) <= 1 }

func newMatcher(node *plan.Match, host op.Host) (m *matcher, err error) {
	m = &matcher{
		node: node, host: host, keys: op.NewKeyed(node.Input.Columns(), node.PartitionBy),
		attempts: newAttempts(len(node.Pattern)), history: newHistory(node, host.Journal != nil),
	}
	for variable, term := range node.Pattern {
		c, err := newCondition(node, variable, host.Env)
		if err != nil {
			return nil, err
		}
		m.conditions, m.tallies = append(m.conditions, c), append(m.tallies, c.tallies...)
		if term.Min > 0 {
			m.lastRequired = variable
		}
	}
	m.output, err = newOutput(node, host, m.history, m.attempts)
	return m, err
}

func (m *matcher) size() int { return m.keys.Len() + m.history.rows.Len() + m.attempts.len() }

func (m *matcher) partitionOf(row int32) *partition { return m.partitions.At(m.keyOf[row]) }

// match takes the next rows, with their times, and emits the matches that they settle.
func (m *matcher) match(batch *vec.Batch, times []int64) error {
	m.batch, m.times, m.keyOf = batch, times, m.keys.Of(batch)
	m.partitions.Grow(m.keys.Bound())
	m.history.begin(batch)
	for _, c := range m.conditions {
		if err := c.begin(batch); err != nil {
			return err
		}
	}
	for m.firstRound(); len(m.round) > 0; m.nextRound() {
		if err := m.playRound(); err != nil {
			return err
		}
	}
	m.serial += int64(batch.Len)
	for _, key := range m.touched {
		m.setDeadline(key)
	}
	return m.passTime(times[batch.Len-1])
}

// firstRound links the rows of each partition, and starts with the first of each.
func (m *matcher) firstRound() {
	for _, key := range m.keyOf {
		m.partitions.At(key).nextRow = state.None
	}
	m.next = vec.Resized(m.next, len(m.keyOf))
	for row := int32(len(m.keyOf)) - 1; row >= 0; row-- {
		p := m.partitionOf(row)
		m.next[row], p.nextRow = p.nextRow, row
	}
	for row, key := range m.keyOf {
		if p := m.partitions.At(key); p.nextRow == int32(row) {
			m.round, m.touched = append(m.round, p.nextRow), append(m.touched, key)
			if len(p.partial) == 0 {
				p.partial.push(m.queued(blank))
			}
		}
	}
}

func (m *matcher) nextRound() {
	remaining := m.round[:0]
	for _, row := range m.round {
		if next := m.next[row]; next != state.None {
			remaining = append(remaining, next)
		}
	}
	m.round = remaining
}

func (m *matcher) queued(id int32) queued { return queued{m.attempts.all[id].start, id} }

func (m *matcher) playRound() error {
	m.trials = m.trials[:0]
	for _, row := range m.round {
		if err := m.expire(m.keyOf[row], m.times[row]); err != nil {
			return err
		}
		for _, entry := range m.partitionOf(row).partial {
			m.trials = append(m.trials, trial{row: row, attempt: entry.id})
		}
	}
	if len(m.trials) > m.host.BatchSize() {
		if err := m.host.Lifetime().Err(); err != nil {
			return err
		}
	}
	if err := m.findMoves(); err != nil {
		return err
	}
	trials := m.trials
	for _, row := range m.round {
		count := len(m.partitionOf(row).partial)
		if err := m.advance(row, trials[:count]); err != nil {
			return err
		}
		trials = trials[count:]
	}
	for _, tally := range m.tallies {
		if err := tally.commit(m.batch, len(m.attempts.all)); err != nil {
			return err
		}
	}
	m.freeEnded()
	return nil
}

// advance replaces the attempts of a row's partition by the outcomes of their trials.
func (m *matcher) advance(row int32, trials []trial) error {
	p := m.partitionOf(row)
	p.partial, m.completed = p.partial[:0], m.completed[:0]
	for _, t := range trials {
		m.makeMoves(p, t)
	}
	for _, entry := range m.completed {
		p.complete.push(entry)
	}
	if !p.idle() || len(m.completed) > 0 {
		m.history.keep(m.keyOf[row], &p.trail, row)
	}
	if err := m.settle(m.keyOf[row], moment{m.times[row], m.serial + int64(row)}); err != nil {
		return err
	}
	if len(p.partial)-1+len(p.complete) > maxAttempts {
		return m.node.Wrap(diag.Errorf(diag.ErrLimit, "a partition of MATCH_RECOGNIZE has more than %d partial matches; "+
			"bound them with WITHIN, or make the conditions in DEFINE accept fewer rows", maxAttempts))
	}
	return nil
}

func (m *matcher) makeMoves(p *partition, t trial) {
	for at := t.moves.from; at < t.moves.to; at++ {
		// The last move can do without a copy, since no other will need the attempt as it was.
		id, move := t.attempt, m.moves[at]
		if t.attempt == blank || at < t.moves.to-1 {
			id = m.attempts.fork(t.attempt)
		}
		if t.attempt == blank {
			m.attempts.all[id] = attempt{start: p.trail.end(), time: m.times[t.row], serial: m.serial + int64(t.row)}
		}
		if m.attempts.extend(id, move.variable); move.complete {
			m.completed.push(m.queued(id))
			continue
		}
		p.partial.push(m.queued(id))
		for _, tally := range m.tallies {
			tally.note(id, t.attempt, t.row, int(move.variable))
		}
	}
	if t.attempt == blank {
		p.partial.push(m.queued(blank))
	} else if t.moves.len() == 0 {
		m.end(t.attempt)
	}
}

func (m *matcher) end(id int32) { m.ended = append(m.ended, id) }

func (m *matcher) freeEnded() {
	for _, tally := range m.tallies {
		for _, id := range m.ended {
			tally.taken.Clear(id)
		}
	}
	m.attempts.free, m.ended = append(m.attempts.free, m.ended...), m.ended[:0]
}

// forgetAll ends every attempt. As in Flink, a match that still waits for an earlier attempt is never emitted.
func (m *matcher) forgetAll() {
	for key := range int32(m.keys.Bound()) {
		p := m.partitions.At(key)
		p.partial.dropBefore(math.MaxInt64, m.end)
		p.complete.dropBefore(math.MaxInt64, m.end)
		m.history.forgetBefore(key, &p.trail, math.MaxInt64)
		m.keys.Delete(key)
	}
	m.freeEnded()
}
