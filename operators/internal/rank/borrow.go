package rank

import "github.com/freshet-sql/freshet/internal/vec"

// These operators keep nothing of a batch but strings, so its vectors go back to their pool: see [vec.Borrower].

func (*keepFirst) Borrows() vec.Borrowing { return true }
func (*keepBest) Borrows() vec.Borrowing  { return true }
func (*topN) Borrows() vec.Borrowing      { return true }
