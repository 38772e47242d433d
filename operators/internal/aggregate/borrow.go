package aggregate

// These operators keep nothing of a batch but strings, so its vectors go back to their pool: see vec.Borrower.

func (*eager) Borrows() bool   { return true }
func (*folding) Borrows() bool { return true }
