package window

// These operators keep nothing of a batch but strings, so its vectors go back to their pool: see vec.Borrower.
// That goes for whatever closing runs, too.

func (*assigner) Borrows() bool { return true }
func (*slicer) Borrows() bool   { return true }
func (*sessions) Borrows() bool { return true }
func (*closing) Borrows() bool  { return true }
