package ast

import "github.com/freshet-sql/freshet/internal/diag"

// CheckDistinct refuses a list that has a column name twice.
func CheckDistinct(names []Ident) error {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name.Text] {
			return name.Errorf("the column %s is named twice", diag.Quote(name.Text))
		}
		seen[name.Text] = true
	}
	return nil
}

// CheckWidth refuses too many columns in a table, a join or a query.
func CheckWidth(columns int) error {
	const most = 10_000
	if columns > most {
		return diag.Errorf(diag.ErrLimit, "there are more than %d columns", most)
	}
	return nil
}
