package expr

import (
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

// How many bytes a computed string or nested value may have, and all those that a program computes for one batch.
const (
	MaxValueText = 64 << 20
	MaxBatchText = 1 << 30
)

// The errors for passing those limits.
var (
	ErrValueText = diag.Errorf(diag.ErrLimit, "the result would be larger than %d MiB", MaxValueText>>20)
	ErrBatchText = diag.Errorf(diag.ErrLimit, "the results for one batch of rows would be larger than %d MiB", MaxBatchText>>20)
)

// textBudget counts the bytes of one batch, for a program and its branches together.
type textBudget struct{ spent, most int64 }

// spend counts a result, unless it is of a type that has no text.
func (b *textBudget) spend(result *vec.Vector) error {
	var size int64
	for _, text := range result.Strings {
		size += int64(len(text))
	}
	if b.spent += size; b.spent <= b.most {
		return nil
	}
	// A NULL's place may still hold a string of an earlier batch.
	for row, text := range result.Strings {
		if result.IsNull(row) {
			b.spent -= int64(len(text))
		}
	}
	if b.spent > b.most {
		return ErrBatchText
	}
	return nil
}

// checkRepeats refuses n rows of a constant that is to be copied for each.
func checkRepeats(length, n int) error {
	if int64(length)*int64(n) > MaxBatchText {
		return ErrBatchText
	}
	return nil
}

// longestConstant returns the length of the longest text among the literals in a list.
func longestConstant(exprs []Expr) (length int) {
	for _, e := range exprs {
		if literal, ok := e.(*Literal); ok {
			length = max(length, len(literal.Value.Text()))
		}
	}
	return length
}
