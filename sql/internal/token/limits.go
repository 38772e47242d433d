package token

import "github.com/freshet-sql/freshet/internal/diag"

// Limits bound what is scanned.
type Limits struct {
	Tokens int // of the script
	// Words are the tokens of one statement, apart from commas and parentheses, which cost little to plan.
	Words int
}

// add counts a token, and returns the error if that passes a limit.
func (used *Limits) add(t *Token, most Limits) error {
	switch used.Tokens++; t.Key {
	case ";":
		used.Words = 0
	case ",", "(", ")":
	default:
		used.Words++
	}
	switch {
	case used.Tokens > most.Tokens:
		return diag.Errorf(diag.ErrLimit, "the script has more than %d tokens", most.Tokens)
	case used.Words > most.Words:
		return diag.Errorf(diag.ErrLimit, "the statement has more than %d words, values and operators; split it, or put the values in a table", most.Words)
	}
	return nil
}
