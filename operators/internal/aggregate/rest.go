package aggregate

// Both forms drop what they keep only for the next batch: see dataflow.Rester.

func (g *groups) rest() {
	g.keys.Rest()
	g.program.Rest()
	g.out.same, g.out.kinds, g.out.keyRows, g.out.valueRows = nil, nil, nil, nil
}

func (e *eager) Rest() {
	e.rest()
	*e = eager{groups: e.groups, before: e.program.NewVectors()}
}

func (f *folding) Rest() {
	f.rest()
	if f.fresh, f.steps = nil, nil; len(f.touched) == 0 {
		f.touched, f.existed, f.before = nil, nil, f.program.NewVectors()
	}
}
