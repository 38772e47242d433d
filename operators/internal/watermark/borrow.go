package watermark

import "github.com/freshet-sql/freshet/internal/vec"

// These operators keep nothing of a batch but strings, so its vectors go back to their pool: see [vec.Borrower].

func (*assigner) Borrows() vec.Borrowing { return true }
