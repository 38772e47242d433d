package join

import "github.com/freshet-sql/freshet/internal/vec"

// These operators keep nothing of a batch but strings, so its vectors go back to their pool: see [vec.Borrower].

func (*interval) Borrows() vec.Borrowing { return true }

// Borrows implements [vec.Borrower].
func (*Regular) Borrows() vec.Borrowing { return true }
