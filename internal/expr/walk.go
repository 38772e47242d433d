package expr

import (
	"maps"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
)

// Any reports whether e or some expression inside it satisfies test.
func Any(e Expr, test func(Expr) bool) bool {
	if test(e) {
		return true
	}
	call, ok := e.(*Call)
	return ok && slices.ContainsFunc(call.Args, func(arg Expr) bool { return Any(arg, test) })
}

// IsVolatile reports whether e may give different results for the same row.
func IsVolatile(e Expr) bool {
	return Any(e, func(e Expr) bool { call, ok := e.(*Call); return ok && call.Func.Volatile })
}

// IsForeign reports whether e calls a function that the host wrote.
func IsForeign(e Expr) bool {
	return Any(e, func(e Expr) bool { call, ok := e.(*Call); return ok && call.Func.Foreign })
}

// CanFail reports whether evaluating e may give an error for some row.
func CanFail(e Expr) bool {
	return Any(e, func(e Expr) bool { call, ok := e.(*Call); return ok && !call.Func.Total })
}

// Size counts the nodes of e.
func Size(e Expr) int {
	size := 0
	Any(e, func(Expr) bool { size++; return false })
	return size
}

// Rewrite applies change to every part of e, arguments first. It returns e itself if nothing changed.
func Rewrite(e Expr, change func(Expr) Expr) Expr {
	if call, ok := e.(*Call); ok {
		args := make([]Expr, len(call.Args))
		for i, arg := range call.Args {
			args[i] = Rewrite(arg, change)
		}
		if !slices.Equal(args, call.Args) {
			e = call.WithArgs(args)
		}
	}
	return change(e)
}

// Substitute replaces the columns of e that have a replacement.
func Substitute(e Expr, replacements map[ColumnID]Expr) Expr {
	return Rewrite(e, func(e Expr) Expr {
		if column, ok := e.(*Column); ok && replacements[column.ID] != nil {
			return replacements[column.ID]
		}
		return e
	})
}

// Equal reports whether two expressions are written alike.
func Equal(a, b Expr) bool {
	switch a := a.(type) {
	case *Column:
		b, ok := b.(*Column)
		return ok && a.ID == b.ID
	case *Literal:
		b, ok := b.(*Literal)
		return ok && a.Value == b.Value && a.DataType.Equal(b.DataType)
	case *Call:
		b, ok := b.(*Call)
		return ok && a.Func.Name == b.Func.Name && a.Func.Foreign == b.Func.Foreign &&
			a.DataType.Equal(b.DataType) && slices.EqualFunc(a.Args, b.Args, Equal)
	}
	return a == b
}

// ColumnSet is a set of columns, by ID.
type ColumnSet map[ColumnID]*Column

// SetOf returns the set of the given columns.
func SetOf(columns ...*Column) ColumnSet {
	set := make(ColumnSet, len(columns))
	set.Add(columns...)
	return set
}

// ColumnsOf returns the columns that the expressions read.
func ColumnsOf(exprs ...Expr) ColumnSet {
	set := ColumnSet{}
	for _, e := range exprs {
		Any(e, func(e Expr) bool {
			if column, ok := e.(*Column); ok {
				set.Add(column)
			}
			return false
		})
	}
	return set
}

// Add puts columns in the set.
func (s ColumnSet) Add(columns ...*Column) {
	for _, column := range columns {
		s[column.ID] = column
	}
}

// Has reports whether the set holds a column.
func (s ColumnSet) Has(column *Column) bool { return s[column.ID] != nil }

// SubsetOf reports whether other holds every column of s.
func (s ColumnSet) SubsetOf(other ColumnSet) bool {
	for id := range s {
		if other[id] == nil {
			return false
		}
	}
	return true
}

// Intersects reports whether the sets share a column.
func (s ColumnSet) Intersects(other ColumnSet) bool {
	for id := range s {
		if other[id] != nil {
			return true
		}
	}
	return false
}

// Union returns a new set with the columns of both.
func (s ColumnSet) Union(other ColumnSet) ColumnSet {
	union := make(ColumnSet, len(s)+len(other))
	maps.Copy(union, s)
	maps.Copy(union, other)
	return union
}

// Sorted lists the columns in the order of their IDs.
func (s ColumnSet) Sorted() []*Column {
	return slices.SortedFunc(maps.Values(s), func(a, b *Column) int { return int(a.ID - b.ID) })
}

// IndexOf returns the position of a column among others, or -1.
func IndexOf(columns []*Column, column *Column) int {
	return slices.IndexFunc(columns, func(c *Column) bool { return c.ID == column.ID })
}

// Positions returns where each wanted column stands in a layout that holds them all.
func Positions(layout, wanted []*Column) []int {
	positions := make([]int, len(wanted))
	for i, column := range wanted {
		positions[i] = IndexOf(layout, column)
	}
	return positions
}

// Types returns the type of each expression.
func Types(exprs []Expr) []changelog.Type {
	all := make([]changelog.Type, len(exprs))
	for i, e := range exprs {
		all[i] = e.Type()
	}
	return all
}
