package join

// StateBytes implements [dataflow.Sizer].
func (j *Regular) StateBytes() int { return j.keys.Bytes() + j.sides[0].bytes() + j.sides[1].bytes() }

func (s *side) bytes() int {
	return s.rows.Bytes() + s.partners.Bytes() + s.expiry.Bytes() + s.keyOf.Bytes() + s.horizon.bytes()
}

func (j *interval) StateBytes() int { return j.keys.Bytes() + j.sides[0].bytes() + j.sides[1].bytes() }

func (s *intervalSide) bytes() int { return s.rows.bytes() + s.expiry.Bytes() }

func (t *timelines) bytes() int { return t.rows.Bytes() + t.roots.Bytes() + t.entries.Bytes() }

func (p *prober) StateBytes() int {
	if p.ledger == nil {
		return p.keys.Bytes()
	}
	return p.keys.Bytes() + p.ledger.contents.Bytes() + p.ledger.joined.bytes() + p.ledger.waiting.bytes()
}

func (j *current) StateBytes() int { return j.prober.StateBytes() + j.rows.Bytes() + j.heldBytes }

func (j *versioned) StateBytes() int {
	return j.prober.StateBytes() + j.pending.Bytes() + j.versions.bytes() + j.starts.Bytes()
}

func (j *lookup) StateBytes() int { return j.prober.StateBytes() + j.fetched.Bytes() }
