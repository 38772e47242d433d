package engine

// Abandoned is closed once the engine has been stopped at once, so that no one should wait to hand on its rows.
// After a shutdown in good order it is not.
func (e *Engine) Abandoned() <-chan struct{} { return e.abandoned.Done() }
