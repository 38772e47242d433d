package accumulate

// Rest drops the memory that is kept only for the next batch.
func (p *Program) Rest() {
	p.inputs.Release()
	clear(p.feeds)
	clear(p.sieves)
	p.admitted = Admitted{}
}
