package engine

import "slices"

// clusters groups the checkpointed jobs that are connected by views or readers, and so can only be resumed together.
// The timeline must be locked.
func (e *Engine) clusters() (clusters [][]*Job) {
	leaders := map[*Job]*Job{}
	leader := func(job *Job) *Job {
		for leaders[job] != job {
			leaders[job] = leaders[leaders[job]]
			job = leaders[job]
		}
		return job
	}
	jobs := slices.DeleteFunc(slices.Clone(e.jobs), func(job *Job) bool { return !job.checkpointed || job.stopped })
	for _, job := range jobs {
		leaders[job] = job
	}
	for _, job := range jobs {
		for _, other := range job.neighbours() {
			if leaders[other] != nil {
				leaders[leader(other)] = leader(job)
			}
		}
	}
	at := map[*Job]int{}
	for _, job := range jobs {
		if _, known := at[leader(job)]; !known {
			at[leader(job)], clusters = len(clusters), append(clusters, nil)
		}
		clusters[at[leader(job)]] = append(clusters[at[leader(job)]], job)
	}
	return clusters
}

// neighbours returns the jobs whose views it reads, and those whose readers it shares.
func (j *Job) neighbours() (jobs []*Job) {
	for _, v := range j.follows {
		jobs = append(jobs, v.job)
	}
	for _, t := range j.run.Load().taps {
		if t.reader == nil {
			continue
		}
		for _, other := range t.reader.taps {
			jobs = append(jobs, other.run.job)
		}
	}
	return jobs
}

func touchesFedTables(jobs []*Job) bool {
	return slices.ContainsFunc(jobs, func(job *Job) bool { return len(job.reads)+len(job.writes) > 0 })
}
