// Package watermark holds the operator that gives a table its event time.
package watermark

import (
	"slices"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// assigner acts as if it issued a watermark after every row. But a row ahead of the watermark is
// treated alike whether or not it has been issued, so a batch is cut only before a row that is not.
type assigner struct {
	dataflow.Keeper
	host    op.Host
	node    *plan.Watermark
	time    int
	compute *expr.Program

	partitions map[int]*partition
	current    *partition
	issued     int64
	lastRow    int64 // the processing time at which the latest row came
	followFrom int64 // the watermark when the rows stopped
}

// partition is a part of the source whose rows come in their own order.
type partition struct {
	watermark int64
	lastRow   int64
	blocked   time.Duration // how long the operator had been blocked by then
	idle      bool
}

func (a *assigner) newPartition(watermark int64) *partition {
	return &partition{watermark: watermark, lastRow: a.host.Now(), blocked: a.host.Blocked()}
}

// idleAt returns when a partition will have been quiet too long. It is not quiet while the operators ahead
// keep its rows waiting. Brief waits are ignored, so that a manual clock stays exact.
func (a *assigner) idleAt(p *partition, blocked time.Duration) int64 {
	timeout, waited := a.node.Source.Timing.IdleAfter, (blocked - p.blocked).Microseconds()
	if waited < timeout/4 {
		waited = 0
	}
	return p.lastRow + timeout + waited
}

// New returns an operator that passes rows on, and issues the least watermark of the source's partitions.
func New(node *plan.Watermark, host op.Host) (dataflow.Operator, error) {
	layout := node.Columns()
	compute, err := expr.Compile([]expr.Expr{node.Expr}, layout, host.Env)
	a := &assigner{
		host: host, node: node, time: expr.IndexOf(layout, node.Time), compute: compute,
		partitions: map[int]*partition{}, issued: dataflow.BeforeAll, followFrom: dataflow.BeforeAll, lastRow: host.Now(),
	}
	a.schedule()
	a.track()
	return a, err
}

func (a *assigner) Process(_ int, batch *vec.Batch) error {
	if a.current == nil {
		a.Partition(0)
	}
	if slices.Contains(batch.Columns[a.time].Nulls, true) {
		return diag.Errorf(diag.ErrBadValue, "the event time %s of the table %s is NULL in a row; give it a value, with COALESCE in a computed column if need be",
			diag.Quote(a.node.Time.Name), diag.Quote(a.node.Source.Name))
	}
	batch = a.withoutTooEarly(batch)
	marks, err := a.compute.Eval(batch.Columns, batch.Len)
	if err != nil || batch.Len == 0 {
		return err
	}
	// Time spent waiting for the operators ahead is not time in which the source was quiet.
	defer a.noteActivity()
	others := a.least(a.current)
	if a.node.Stamps {
		a.current.watermark = a.emitStamped(batch, marks[0], others)
	} else {
		a.current.watermark = a.emitCut(batch, marks[0], others)
	}
	a.issue(min(a.current.watermark, others))
	a.followFrom = a.issued
	return nil
}

// emitCut sends a batch on with the watermarks that matter between its rows. It is given the watermark that each
// row allows and that of the other partitions, and returns that of the current one.
func (a *assigner) emitCut(batch *vec.Batch, marks *vec.Vector, others int64) (own int64) {
	own, start := a.current.watermark, 0
	for row, at := range batch.Columns[a.time].Ints {
		if running := min(own, others); running > a.issued && (at <= running || uint64(at-running) <= uint64(a.node.Reach)) {
			a.host.Emit(batch.Slice(start, row))
			a.issue(running)
			start = row
		}
		if !marks.IsNull(row) {
			own = max(own, marks.Ints[row])
		}
	}
	a.host.Emit(batch.Slice(start, batch.Len))
	return own
}

// emitStamped is [assigner.emitCut] for a reader that takes the watermarks from a column.
func (a *assigner) emitStamped(batch *vec.Batch, marks *vec.Vector, others int64) (own int64) {
	own, stamps := a.current.watermark, a.host.Pool().Vector(vec.Int, batch.Len)
	for row := range stamps.Ints {
		stamps.Ints[row] = max(a.issued, min(own, others))
		if !marks.IsNull(row) {
			own = max(own, marks.Ints[row])
		}
	}
	a.host.Emit(&vec.Batch{Len: batch.Len, Columns: append(slices.Clip(batch.Columns), stamps), Kinds: batch.Kinds})
	return own
}

// withoutTooEarly drops the rows that are so far ahead of the clock that they would make all later ones late.
func (a *assigner) withoutTooEarly(batch *vec.Batch) *vec.Batch {
	if a.node.Source.Timing.MaxAhead == 0 {
		return batch
	}
	latest := a.eventClock(a.host.Now()) + a.node.Source.Timing.MaxAhead
	var kept []int32
	for row, at := range batch.Columns[a.time].Ints {
		if at <= latest {
			kept = append(kept, int32(row))
		} else {
			a.host.Drop(dataflow.TooEarly, 0, batch, row)
		}
	}
	if len(kept) == batch.Len {
		return batch
	}
	return batch.Take(kept)
}

// eventClock returns a processing time as the event time column would show it. From Go, a TIMESTAMP is in UTC.
func (a *assigner) eventClock(now int64) int64 {
	if a.node.Time.DataType.ID == changelog.TypeTimestampLTZ || a.node.Source.Fed {
		return now
	}
	return datetime.FromMicros(now).ToWall(a.host.Env.Zone).Micros()
}

func (a *assigner) issue(watermark int64) {
	if watermark > a.issued && watermark < dataflow.AfterAll {
		a.issued = watermark
		a.host.EmitWatermark(watermark)
		a.host.Pace(watermark)
	}
}

// least returns the least watermark of the partitions that are not idle, leaving one out.
func (a *assigner) least(except *partition) int64 {
	least := dataflow.AfterAll
	for _, p := range a.partitions {
		if p != except && !p.idle {
			least = min(least, p.watermark)
		}
	}
	return least
}

// Partition implements [dataflow.PartitionHandler].
func (a *assigner) Partition(number int) {
	if a.partitions[number] == nil {
		a.partitions[number] = a.newPartition(dataflow.BeforeAll)
	}
	a.current = a.partitions[number]
}

// EndPartition implements [dataflow.PartitionHandler].
func (a *assigner) EndPartition(number int) {
	if a.partitions[number] == a.current {
		a.current = nil
	}
	if delete(a.partitions, number); number == dataflow.Backlog {
		a.endSnapshot()
	} else {
		a.issue(a.least(nil))
	}
}

// endSnapshot lets time begin. The table has not been quiet meanwhile: its changes were waiting for the snapshot.
func (a *assigner) endSnapshot() {
	for _, p := range a.partitions {
		p.idle = false
	}
	a.excuse(a.host.Now())
	a.issue(a.least(nil))
	a.followFrom = a.issued
	a.schedule()
}

// Advance passes on a watermark that the source itself has given.
func (a *assigner) Advance(watermark int64) (int64, error) {
	a.issue(watermark)
	a.followFrom, a.lastRow = a.issued, a.host.Now()
	return dataflow.BeforeAll, nil
}

func (a *assigner) noteActivity() {
	if timing := a.node.Source.Timing; timing.IdleAfter != 0 || timing.FollowAfter != 0 {
		a.lastRow = a.host.Now()
		a.current.lastRow, a.current.blocked, a.current.idle = a.lastRow, a.host.Blocked(), false
		// The other partitions of a bounded source are not quiet; they are waiting to be read.
		if a.node.Source.Bounded {
			a.excuse(a.lastRow)
		}
		a.schedule()
	}
}

// excuse starts every partition's time of quiet afresh.
func (a *assigner) excuse(now int64) {
	a.lastRow = now
	blocked := a.host.Blocked()
	for _, p := range a.partitions {
		if !p.idle {
			p.lastRow, p.blocked = now, blocked
		}
	}
}

func (a *assigner) schedule() {
	timing, now := a.node.Source.Timing, a.host.Now()
	if timing.FollowAfter != 0 {
		a.host.WakeAt(now + timing.FollowAfter - (now-a.lastRow)%timing.FollowAfter)
	}
	if timing.IdleAfter == 0 {
		return
	}
	if len(a.partitions) == 0 && now < a.lastRow+timing.IdleAfter {
		a.host.WakeAt(a.lastRow + timing.IdleAfter)
	}
	blocked := a.host.Blocked()
	for number, p := range a.partitions {
		if !p.idle && number != dataflow.Backlog {
			a.host.WakeAt(a.idleAt(p, blocked))
		}
	}
}

// Wake stops waiting for the partitions that have been quiet too long, and lets the watermark of a
// quiet source move on by as much as the clock has.
func (a *assigner) Wake(now int64) error {
	defer a.schedule()
	if a.host.SourceIsHeld() {
		a.excuse(now)
	}
	timing := a.node.Source.Timing
	if quiet := now - a.lastRow; timing.FollowAfter != 0 && quiet >= timing.FollowAfter && a.followFrom != dataflow.BeforeAll {
		a.issue(a.followFrom + quiet)
	}
	if timing.IdleAfter == 0 {
		return nil
	}
	furthest, blocked := dataflow.BeforeAll, a.host.Blocked()
	for number, p := range a.partitions {
		p.idle, furthest = p.idle || now >= a.idleAt(p, blocked) && number != dataflow.Backlog, max(furthest, p.watermark)
	}
	if least := a.least(nil); least < dataflow.AfterAll {
		a.issue(least)
	} else if now-a.lastRow >= timing.IdleAfter {
		a.issue(furthest)
		a.host.EmitIdle()
	}
	return nil
}
