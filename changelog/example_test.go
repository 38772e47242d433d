package changelog_test

import (
	"fmt"

	"github.com/freshet-sql/freshet/changelog"
)

// A retract stream adds up to the table that it describes.
func Example() {
	type Score struct {
		Player string
		Points int
	}
	table := map[Score]int{} // how often each row is there
	for _, change := range []changelog.Change[Score]{
		{Kind: changelog.Insert, Row: Score{"ann", 1}},
		{Kind: changelog.UpdateBefore, Row: Score{"ann", 1}},
		{Kind: changelog.UpdateAfter, Row: Score{"ann", 3}},
	} {
		if !change.Kind.Retracts() {
			table[change.Row]++
		} else if table[change.Row]--; table[change.Row] == 0 {
			delete(table, change.Row)
		}
	}
	fmt.Println(table)
	// Output: map[{ann 3}:1]
}

func ExampleDecimal() {
	price := changelog.NewDecimal(1250, 2)
	fmt.Println(price, price.Rat(), price.Float64())
	// Output: 12.50 25/2 12.5
}
