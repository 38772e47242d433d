package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/checkpoint"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/fed"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/storage"
)

// round is one checkpoint being taken. It is cut at one commit, collected from the jobs as its barrier passes
// them, written, and then made known.
type round struct {
	*checkpoints
	outcome  *outcome
	epoch    int64
	clusters [][]*part
	tables   []tablePart
	writers  checkpoint.Owner
}

// part is one job's share of a round.
type part struct {
	run       *run
	owner     checkpoint.Owner
	positions map[*reader]string
	stopping  bool
	failed    bool
	// tells means that something outside acts on the checkpoint once it is written.
	tells bool
}

type tablePart struct {
	table *fed.Table
	owner checkpoint.Owner
	delta *saved.Delta
}

var errInterrupted = diag.Errorf(diag.ErrClosed, "the job was stopped where no checkpoint could be taken, so it will go on from its last one")

func (e *Engine) takeCheckpoint(c *checkpoints) {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	r := e.cut(c)
	if r == nil {
		return
	}
	for _, p := range slices.Concat(r.clusters...) {
		p.collect(r.epoch)
	}
	staged, err := e.write(r)
	if err != nil && e.ctx.Err() == nil {
		err = fmt.Errorf("the checkpoint has failed, and the last good one stays: %w", err)
		e.config.Logger.Error("a freshet checkpoint has failed", "error", err)
	} else if err != nil {
		err = errClosed
	}
	for _, p := range slices.Concat(r.clusters...) {
		p.conclude(slices.Contains(staged, p), err)
	}
	r.outcome.err = err
	close(r.outcome.done)
	if errors.Is(err, storage.ErrLocked) {
		// Another process has taken the state over, so nothing that this one does could ever last.
		e.cancel(err)
		e.refuseWork()
	}
}

// cut starts a round, unless that has to wait.
func (e *Engine) cut(c *checkpoints) *round {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.timeline.Lock()
	defer e.timeline.Unlock()
	var ready [][]*Job
	deferred, blocked := false, false
	for _, cluster := range e.clusters() {
		if !slices.ContainsFunc(cluster, func(job *Job) bool { return !job.run.Load().atCheckpoint() }) {
			ready = append(ready, cluster)
			continue
		}
		// The tables would get ahead of the jobs, which could then not be resumed.
		deferred, blocked = true, blocked || touchesFedTables(cluster)
		putOff(cluster)
	}
	if c.deferred.Store(deferred); blocked || e.ctx.Err() != nil {
		return nil
	}
	r := &round{checkpoints: c, outcome: c.next.Swap(&outcome{done: make(chan struct{})}), epoch: e.timeline.Next()}
	r.writers = checkpoint.Owner{Name: writersName, Positions: maps.Clone(e.positions)}
	for _, table := range e.fed {
		r.tables = append(r.tables, saveTable(table))
	}
	for _, cluster := range ready {
		var parts []*part
		for _, job := range cluster {
			parts = append(parts, cutJob(job))
		}
		r.clusters = append(r.clusters, parts)
	}
	return r
}

// putOff leaves a cluster out of a round. Those that are to stop wait for a later one, unless that may never come.
func putOff(cluster []*Job) {
	endless, between := false, false
	for _, job := range cluster {
		for _, t := range job.run.Load().taps {
			endless, between = endless || !t.Bounded(), between || t.betweenPositions()
		}
	}
	for _, job := range cluster {
		if job.stopping && endless && between && !job.Bounded() && !touchesFedTables(cluster) {
			job.cancel(errInterrupted)
		}
	}
}

func saveTable(table *fed.Table) tablePart {
	p := tablePart{table: table, delta: &saved.Delta{}}
	marks := table.Save(p.delta)
	p.owner = checkpoint.Owner{
		Name: tableName(table), Version: marks.Version, Ended: marks.Ended,
		Operators: []checkpoint.Operator{{Shape: tableShape(table), Watermark: marks.Watermark}},
	}
	return p
}

func cutJob(job *Job) *part {
	r := job.run.Load()
	p := &part{run: r, stopping: job.stopping, positions: map[*reader]string{}}
	p.owner = checkpoint.Owner{Name: job.stateName(), Rules: r.rules, Inputs: map[string]int64{}}
	for _, open := range job.inputs() {
		if open.fed != nil {
			p.owner.Inputs[open.Name] = open.fed.Version()
		}
	}
	for _, t := range r.taps {
		source := checkpoint.Source{Table: t.stateName(), Position: t.position, Finished: t.finished}
		if t.reader != nil {
			source.Position = t.reader.position
			if _, confirms := t.source.(connectors.Confirmer); confirms && source.Position != "" {
				p.positions[t.reader], p.tells = source.Position, true
			}
		}
		p.owner.Sources = append(p.owner.Sources, source)
	}
	if r.flow.Save(); job.stopping {
		job.stopped = true
		r.flow.Drain()
	}
	return p
}

func (p *part) collect(epoch int64) {
	states, err := p.run.flow.Collect()
	p.failed = err != nil
	if p.run.unstaged == nil {
		p.run.unstaged = map[string][]*saved.Delta{}
	}
	for _, state := range states {
		p.owner.Operators = append(p.owner.Operators, checkpoint.Operator{
			Shape: *state.Shape, Watermark: state.Watermark, Emitted: state.Emitted, Finished: state.Finished,
		})
		p.run.unstaged[state.Shape.ID] = append(p.run.unstaged[state.Shape.ID], state.Deltas...)
		p.tells = p.tells || state.Shape.Kind == sinkKind && (state.Finished || len(state.Deltas) > 0)
	}
	for _, open := range p.run.job.inputs() {
		if open.view != nil {
			p.owner.Inputs[open.Name] = open.view.VersionAt(epoch)
		}
	}
	if v := p.run.job.view; v != nil {
		p.owner.Version = v.VersionAt(epoch)
	}
}

// write commits the checkpoint, and returns the parts that are in it.
func (e *Engine) write(r *round) (staged []*part, err error) {
	r.writing.Lock()
	defer r.writing.Unlock()
	if err := e.ctx.Err(); err != nil {
		return nil, err
	}
	for _, cluster := range r.clusters {
		cluster = slices.DeleteFunc(slices.Clone(cluster), func(p *part) bool { return p.run.spared })
		for _, p := range cluster {
			if p.failed && !p.run.void {
				r.noteOverrun(p.run.job)
			}
		}
		sound := slices.DeleteFunc(slices.Clone(cluster), func(p *part) bool { return p.failed || p.run.void })
		// A cluster that may roll back must stay of one moment. One with fed tables cannot, and must keep up with them.
		if len(sound) == len(cluster) || slices.ContainsFunc(cluster, func(p *part) bool { return touchesFedTables([]*Job{p.run.job}) }) {
			staged = append(staged, sound...)
		} else {
			r.want()
		}
	}
	tells := false
	for _, p := range staged {
		p.run.clearOutdated(r.store)
		r.store.Stage(p.owner, p.run.unstaged)
		p.run.unstaged, tells = nil, tells || p.tells
	}
	for _, p := range r.tables {
		if !p.table.Dropped() {
			r.store.Stage(p.owner, map[string][]*saved.Delta{rowsKind: {p.delta}})
		}
	}
	if len(r.writers.Positions) > 0 {
		r.store.Stage(r.writers, nil)
	}
	if _, err = r.store.Commit(e.ctx, r.counter.Load()); err == nil && tells {
		err = r.store.Mark(e.ctx)
	}
	return staged, err
}

// conclude tells a job how the round has ended.
func (p *part) conclude(staged bool, err error) {
	switch {
	case p.stopping && !staged && err == nil:
		p.run.job.cancel(errInterrupted)
	case p.stopping && err != nil:
		p.run.job.cancel(err)
	case staged:
		p.run.flow.Written(err)
	}
	if staged && err == nil {
		for reader, position := range p.positions {
			if err := diag.Contain(func() error { reader.confirm(position); return nil }); err != nil {
				p.run.job.cancel(err)
			}
		}
	}
}
