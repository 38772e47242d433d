package watermark

// Rest implements dataflow.Rester.
func (a *assigner) Rest() { a.compute.Release() }
