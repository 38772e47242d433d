package reencode

// These operators keep nothing of a batch but strings, so its vectors go back to their pool: see vec.Borrower.

func (*toUpserts) Borrows() bool   { return true }
func (*materialize) Borrows() bool { return true }
func (*netUpserts) Borrows() bool  { return true }
func (*weighted) Borrows() bool    { return true }
