package dataflow

import (
	"slices"
	"sync"
)

// Timeline puts the commits of all an engine's jobs in one order, and cuts that into numbered epochs.
//
// Whatever is pushed to feeds between Lock and Unlock is one commit. Barriers are sent only by Unlock,
// so none falls inside a commit, and all that one Unlock sends have the same number.
// Nothing may wait while the timeline is locked. The zero value is ready.
type Timeline struct {
	mu      sync.Mutex
	newest  int64
	touched []*Job // since Lock
}

// Lock begins a commit.
func (t *Timeline) Lock() { t.mu.Lock() }

// Unlock ends a commit, and the epoch of each job that is due for it.
func (t *Timeline) Unlock() {
	defer t.mu.Unlock()
	epoch := t.Next()
	// Ending a job's epoch touches no other job, so the list does not grow meanwhile.
	for _, job := range t.touched {
		if job.epochs.touched = false; job.epochs.isDue() {
			t.newest = epoch
			for _, member := range job.epochs.group.jobs {
				member.epochs.cut(epoch)
			}
		}
	}
	clear(t.touched)
	t.touched = t.touched[:0]
}

// Next returns the number of the epoch that the present commit would end. The timeline must be locked.
func (t *Timeline) Next() int64 { return t.newest + 1 }

// group is the jobs that relay barriers to each other, directly or not, and so must all get the same ones.
// Other jobs are spared them.
type group struct {
	jobs        []*Job
	everyCommit bool
}

// regroup finds the group of a job after its links have changed.
func regroup(job *Job) {
	g := &group{jobs: []*Job{job}}
	job.epochs.group = g
	for i := 0; i < len(g.jobs); i++ {
		member := &g.jobs[i].epochs
		g.everyCommit = g.everyCommit || member.everyCommit > 0
		for _, other := range member.linked {
			if other.epochs.group != g {
				other.epochs.group, g.jobs = g, append(g.jobs, other)
			}
		}
	}
}

func link(a, b *Job) {
	a.epochs.linked, b.epochs.linked = append(a.epochs.linked, b), append(b.epochs.linked, a)
	regroup(a)
}

func unlink(job *Job) {
	linked, old := job.epochs.linked, job.epochs.group
	for _, other := range linked {
		other.epochs.linked = slices.DeleteFunc(other.epochs.linked, func(j *Job) bool { return j == job })
	}
	job.epochs.linked = nil
	for _, member := range append(linked, job) {
		if member.epochs.group == old {
			regroup(member)
		}
	}
}
