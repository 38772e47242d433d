package calc

// These operators keep nothing of a batch but strings, so its vectors go back to their pool: see vec.Borrower.

func (*calc) Borrows() bool   { return true }
func (*union) Borrows() bool  { return true }
func (*expand) Borrows() bool { return true }
