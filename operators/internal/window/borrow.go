package window

import "github.com/freshet-sql/freshet/internal/vec"

// These operators keep nothing of a batch but strings, so its vectors go back to their pool: see [vec.Borrower].
// That goes for whatever closing runs, too.

func (*assigner) Borrows() vec.Borrowing { return true }
func (*slicer) Borrows() vec.Borrowing   { return true }
func (*sessions) Borrows() vec.Borrowing { return true }
func (*closing) Borrows() vec.Borrowing  { return true }
