package rank

// These operators keep nothing of a batch but strings, so its vectors go back to their pool: see vec.Borrower.

func (*keepFirst) Borrows() bool { return true }
func (*keepBest) Borrows() bool  { return true }
func (*topN) Borrows() bool      { return true }
