package ast

import "github.com/freshet-sql/freshet/internal/diag"

// Query is a query body with the clauses that may surround it. TABLE t is SELECT * FROM t.
type Query struct {
	diag.Pos
	With          []CTE
	Body          Body
	OrderBy       []OrderItem
	Offset, Limit Expr // literals or parameters; nil if absent. FETCH is a Limit.
}

// CTE is one named query of a WITH clause.
type CTE struct {
	Name    Ident
	Columns []Ident
	Query   *Query
}

// Body is a [Select], [SetOp] or [Values], or a [Query] in parentheses.
type Body interface {
	Node
	body()
}

// Select is one SELECT with its clauses.
type Select struct {
	diag.Pos
	Hints    []Hint
	Distinct bool
	Items    []SelectItem
	From     Table // nil without FROM
	Where    Expr
	// GroupBy may hold calls named "ROLLUP", "CUBE" and "GROUPING SETS".
	// A list in parentheses, even an empty one, is a "ROW" call.
	GroupBy []Expr
	Having  Expr
	Windows []NamedWindow
	Qualify Expr
}

// SelectItem is one entry of a select list.
type SelectItem struct {
	Expr  Expr
	Alias Ident
}

// NamedWindow is one entry of a WINDOW clause.
type NamedWindow struct {
	Name   Ident
	Window *Window
}

// SetOp combines two queries.
type SetOp struct {
	diag.Pos
	Op          string // "UNION", "INTERSECT" or "EXCEPT"
	All         bool
	Left, Right Body
}

// Values is a table written out in the query.
type Values struct {
	diag.Pos
	Rows [][]Expr
}

// Hint is one entry of a /*+ ... */ comment: NAME, NAME(a, b) or NAME('key' = 'value').
type Hint struct {
	diag.Pos
	Name    string // in upper case
	Args    []string
	Options []Option
}

// Option is 'key' = 'value'.
type Option struct {
	diag.Pos
	Key, Value string
}

// Table is an item of a FROM clause.
type Table interface {
	Node
	table()
}

// TableName refers to a table, a view or a CTE.
type TableName struct {
	diag.Pos
	Path  Path
	File  bool // the one part of Path was a string, and names files
	Hints []Hint
	AsOf  Expr // FOR SYSTEM_TIME AS OF
}

// Derived is a query in a FROM clause.
type Derived struct {
	diag.Pos
	Query   *Query
	Lateral bool
}

// Aliased gives an item, and perhaps its columns, new names.
type Aliased struct {
	diag.Pos
	Table   Table
	Name    Ident
	Columns []Ident
}

// Unnest turns collections into rows.
type Unnest struct {
	diag.Pos
	Args       []Expr
	Ordinality bool
}

// TableFunction is a call in a FROM clause, with or without [LATERAL] TABLE(...) around it.
type TableFunction struct {
	diag.Pos
	Name string // in upper case
	Args []TableArg
}

// TableArg is an argument of a table function: one of Table, Descriptor and Value.
type TableArg struct {
	diag.Pos
	Name        Ident // before =>
	Table       Table // TABLE t, or a query in parentheses
	PartitionBy []Expr
	Descriptor  []Ident
	Value       Expr
}

// JoinKind says which rows without a partner a join keeps.
type JoinKind uint8

// The kinds of join. A comma or CROSS JOIN is an InnerJoin with no condition.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
)

// Join combines two items.
type Join struct {
	diag.Pos
	Kind        JoinKind
	Left, Right Table
	Natural     bool
	On          Expr
	Using       []Ident
}

// MatchRecognize finds patterns in a sequence of rows.
type MatchRecognize struct {
	diag.Pos
	Input       Table
	PartitionBy []Expr
	OrderBy     []OrderItem
	Measures    []SelectItem
	AllRows     bool // ALL ROWS PER MATCH
	Skip        SkipKind
	SkipTo      Ident // for SkipToFirst and SkipToLast
	Pattern     []PatternTerm
	Within      Expr
	Define      []SelectItem // each condition, with its variable as the Alias
}

// SkipKind says where the search resumes after a match.
type SkipKind uint8

// The AFTER MATCH SKIP strategies. SKIP TO v is SkipToLast.
const (
	SkipToNextRow SkipKind = iota
	SkipPastLastRow
	SkipToFirst
	SkipToLast
)

// Unbounded is the Max of a [PatternTerm] that may repeat for ever.
const Unbounded = -1

// PatternTerm is a pattern variable with its quantifier.
type PatternTerm struct {
	Variable  Ident
	Min, Max  int
	Reluctant bool
}

func (*Query) body()  {}
func (*Select) body() {}
func (*SetOp) body()  {}
func (*Values) body() {}

func (*TableName) table()      {}
func (*Derived) table()        {}
func (*Aliased) table()        {}
func (*Unnest) table()         {}
func (*TableFunction) table()  {}
func (*Join) table()           {}
func (*MatchRecognize) table() {}
