package watermark

// These operators keep nothing of a batch but strings, so its vectors go back to their pool: see vec.Borrower.

func (*assigner) Borrows() bool { return true }
