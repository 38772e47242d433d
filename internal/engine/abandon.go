package engine

// Abandoned is closed once the job's engine has been stopped at once, so that no one should wait to hand on its rows.
// After a shutdown in good order it is not. For a nil job it is nil.
func (j *Job) Abandoned() <-chan struct{} {
	if j == nil {
		return nil
	}
	return j.execution.abandoned.Done()
}
