package reencode

import "github.com/freshet-sql/freshet/internal/vec"

// These operators keep nothing of a batch but strings, so its vectors go back to their pool: see [vec.Borrower].

func (*toUpserts) Borrows() vec.Borrowing   { return true }
func (*materialize) Borrows() vec.Borrowing { return true }
func (*netUpserts) Borrows() vec.Borrowing  { return true }
func (*weighted) Borrows() vec.Borrowing    { return true }
