package window

// These operators drop what they keep only for the next batch: see dataflow.Rester.

func (a *assigner) Rest() { a.slices, a.rows = nil, nil }

func (s *slicer) Rest() {
	s.program.Rest()
	for _, open := range s.open {
		open.keys.Rest()
	}
	for _, spare := range s.spare {
		spare.keys.Rest()
	}
	s.sliceOfRow, s.ids, s.tally.counted = nil, nil, false
}
