package join

// These operators keep nothing of a batch but strings, so its vectors go back to their pool: see vec.Borrower.

func (*interval) Borrows() bool { return true }

// Borrows implements vec.Borrower.
func (*Regular) Borrows() bool { return true }
