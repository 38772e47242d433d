package connectors

// FilterSource may be implemented by a [Source] whose system can leave out rows that a query has no use for.
// The engine still tests every row that it gets, so a source may apply any part of a filter, or none.
type FilterSource interface {
	// Filter returns a source that is like this one, but need only emit the rows for which the filter holds.
	// It must emit all of those, whatever its system makes of letter case, padding or rounding.
	// Like a [Connector], it touches nothing outside. It is only called if the mode is [changelog.Append].
	Filter(Filter) Source
}

// Filter is a condition on a row. A source must take an Op that it does not know to hold for every row.
type Filter struct {
	Op FilterOp
	// Operands are those of [And] and [Or].
	Operands []Filter
	// Column is the position in [Table.Columns] that any other Op tests.
	Column int
	// Values has one column, of that column's type, and no NULL. It has any number of
	// rows above zero for [In], one for the other comparisons, and is otherwise unset.
	Values Batch
}

// FilterOp is what a [Filter] tests. No comparison holds for NULL.
type FilterOp uint8

// The tests.
const (
	And FilterOp = iota // without operands, as in the zero Filter, it holds for every row
	Or
	IsNull
	IsNotNull
	In // the column equals one of the values
	NotEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
)
