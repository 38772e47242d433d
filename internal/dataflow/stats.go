package dataflow

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/freshet-sql/freshet/changelog"
)

// Stats are the running figures of one stage, over all its instances.
type Stats struct {
	Name        string
	Inputs      []string
	Mode        changelog.Mode
	Parallelism int

	RowsIn, RowsOut       int64
	StateSize, StateBytes int64
	Dropped               [reasons]int64
	// Blocked is how long an instance has waited for room downstream, on average.
	Blocked time.Duration
	// Watermark is the least that an instance has emitted, or [BeforeAll]. Idle instances count only if all are.
	Watermark int64
	Idle      bool
	// HeldBackBy names the input whose watermark the stage waits for while another's is ahead.
	HeldBackBy string

	remedy   string
	complete bool
	timed    bool // every table that it reads has a watermark, or is not waited for
}

// counts are a task's figures, for other goroutines to read.
type counts struct {
	rowsIn, rowsOut       atomic.Int64
	stateSize, stateBytes atomic.Int64
	dropped               [reasons]atomic.Int64
	blocked               stopwatch
	sinceBeforeAll        atomic.Int64 // the emitted watermark, counted so that zero is none
	idle, complete        atomic.Bool
}

// measure brings a task's figures up to date, and fails if the job has outgrown its memory budget.
// It runs after every message, so it writes only what has changed.
func (t *task) measure() error {
	c := &t.counts
	update(&c.sinceBeforeAll, t.outWatermark-BeforeAll)
	if c.idle.Load() != t.outIdle {
		c.idle.Store(t.outIdle)
	}
	if sizer, ok := t.operator.(Sizer); ok {
		update(&c.stateSize, int64(sizer.StateSize()))
		if change := update(&c.stateBytes, int64(sizer.StateBytes())); change != 0 {
			return t.job.config.Budget.charge(t.job, change)
		}
	}
	return nil
}

func update(figure *atomic.Int64, value int64) (change int64) {
	if change = value - figure.Load(); change != 0 {
		figure.Store(value)
	}
	return change
}

// releaseMemory gives the budget back what the operator held.
func (t *task) releaseMemory() {
	if held := t.counts.stateBytes.Swap(0); held > 0 {
		_ = t.job.config.Budget.charge(t.job, -held) // only growth can fail
	}
}

// stopwatch adds up spans of real time, one of which may still be running.
type stopwatch struct {
	mu    sync.Mutex
	total time.Duration
	since time.Time
}

func (s *stopwatch) start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.since = time.Now()
}

func (s *stopwatch) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total, s.since = s.total+time.Since(s.since), time.Time{}
}

func (s *stopwatch) read() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.since.IsZero() {
		return s.total
	}
	return s.total + time.Since(s.since)
}

// Stats returns the figures of each stage, in the order that the job was given them.
func (j *Job) Stats() []Stats {
	var all []Stats
	positions := map[*Stage]int{}
	for rest := j.tasks; len(rest) > 0; {
		stage := rest[0].stage
		stats := statsOf(stage, rest[:stage.Parallelism])
		var inputs []Stats
		for _, edge := range stage.Inputs {
			inputs = append(inputs, all[positions[edge.From]])
			stats.Inputs = append(stats.Inputs, edge.From.Name)
		}
		// A table without a watermark leaves its readers none to hold back.
		awaited := slices.DeleteFunc(inputs, func(input Stats) bool { return input.Idle || input.complete })
		stats.timed = stage.Paces || stage.Source == nil && !slices.ContainsFunc(awaited, func(input Stats) bool { return !input.timed })
		if stats.timed {
			stats.HeldBackBy = slowest(awaited)
		}
		positions[stage], all, rest = len(all), append(all, stats), rest[stage.Parallelism:]
	}
	return all
}

func statsOf(stage *Stage, instances []*task) Stats {
	stats := Stats{Name: stage.Name, Mode: stage.Mode, Parallelism: len(instances), Idle: true, remedy: stage.Remedy, complete: true}
	least, furthestIdle := AfterAll, BeforeAll
	for _, t := range instances {
		c := &t.counts
		stats.RowsIn += c.rowsIn.Load()
		stats.RowsOut += c.rowsOut.Load()
		stats.StateSize += c.stateSize.Load()
		stats.StateBytes += c.stateBytes.Load()
		stats.Blocked += c.blocked.read()
		for reason := range stats.Dropped {
			stats.Dropped[reason] += c.dropped[reason].Load()
		}
		stats.complete = stats.complete && c.complete.Load()
		if watermark := c.sinceBeforeAll.Load() + BeforeAll; c.idle.Load() {
			furthestIdle = max(furthestIdle, watermark)
		} else {
			least, stats.Idle = min(least, watermark), false
		}
	}
	stats.Blocked /= time.Duration(len(instances))
	if stats.Watermark = least; stats.Idle {
		stats.Watermark = furthestIdle
	}
	return stats
}

// slowest names the input with the least watermark, unless all are level.
func slowest(inputs []Stats) string {
	name, least, most := "", AfterAll, BeforeAll
	for _, input := range inputs {
		if most = max(most, input.Watermark); input.Watermark < least {
			name, least = input.Name, input.Watermark
		}
	}
	if least >= most {
		return ""
	}
	return name
}
