package ast

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
)

// Script is a sequence of statements.
type Script struct {
	Statements []Statement
	// Shown holds the text of each statement as it may be shown to anyone: without options or comments.
	Shown []string
	// Texts holds the text of each statement as it was written, and of each INSERT in a statement set.
	Texts map[Statement]string
	// TypeNames and FieldNames hold the words in its types, of which the tree keeps only the meaning.
	TypeNames, FieldNames []Ident
}

// Statement is a [Query] or one of the types in this file.
type Statement interface {
	Node
	statement()
}

// CreateTable declares a table.
type CreateTable struct {
	diag.Pos
	Name          Path
	Temporary     bool
	IfNotExists   bool
	Columns       []ColumnDef
	PrimaryKey    []Ident // whether written beside a column or apart
	Watermark     *Watermark
	Comment       string
	PartitionedBy []Ident
	Options       []Option
	Like          *Like
	As            *Query
}

// ColumnDef declares a physical, computed or metadata column.
type ColumnDef struct {
	Name     Ident
	Type     changelog.Type // unset for a computed column
	NotNull  bool
	Computed *Snippet
	Metadata string // the key; the column's name for METADATA without FROM
	Virtual  bool
	Comment  string
}

// Snippet is an expression that the catalog keeps, with its text for showing it again.
type Snippet struct {
	Expr Expr
	Text string
}

// Watermark is WATERMARK FOR column AS expression.
type Watermark struct {
	Column Ident
	Snippet
}

// Like copies parts of another table's definition.
type Like struct {
	Table   Path
	Options []LikeOption
}

// LikeOption is, for example, EXCLUDING OPTIONS.
type LikeOption struct {
	diag.Pos
	Strategy string // "INCLUDING", "EXCLUDING" or "OVERWRITING"
	Part     string // "ALL", "CONSTRAINTS", "DISTRIBUTION", "GENERATED", "METADATA", "OPTIONS", "PARTITIONS" or "WATERMARKS"
}

// CreateView names a query.
type CreateView struct {
	diag.Pos
	Name        Path
	Temporary   bool
	IfNotExists bool
	Columns     []Ident
	Comment     string
	Query       *Query
	Text        string // of the query
}

// CreateMaterializedView names a query whose result is kept up.
type CreateMaterializedView struct {
	CreateView
	PrimaryKey []Ident
}

// CreateDatabase declares a namespace for tables and views.
type CreateDatabase struct {
	diag.Pos
	Name        Path
	IfNotExists bool
	Comment     string
	Options     []Option
}

// Drop removes something from the catalog.
type Drop struct {
	diag.Pos
	Object    string // "TABLE", "VIEW", "MATERIALIZED VIEW", "DATABASE" or "JOB"
	Name      Path
	Temporary bool
	IfExists  bool
	Cascade   bool
}

// Use chooses the current database, or with Catalog, the current catalog.
type Use struct {
	diag.Pos
	Catalog bool
	Name    Path
}

// Show lists or prints parts of the catalog.
type Show struct {
	diag.Pos
	// What is "CATALOGS", "CURRENT CATALOG", "DATABASES", "CURRENT DATABASE", "TABLES", "VIEWS",
	// "COLUMNS", "FUNCTIONS", "USER FUNCTIONS", "CREATE TABLE", "CREATE VIEW",
	// "MATERIALIZED VIEWS" or "CREATE MATERIALIZED VIEW".
	What   string
	Name   Path // the object to print, or what follows FROM or IN
	Filter *ShowFilter
}

// ShowFilter is [NOT] LIKE 'pattern', or with IgnoreCase, ILIKE.
type ShowFilter struct {
	Not, IgnoreCase bool
	Pattern         string
}

// Describe lists the columns of a table or view.
type Describe struct {
	diag.Pos
	Name Path
	File *TableName // instead of Name, for a path in quotes
}

// Set changes a setting. Without an Option it lists those that were set.
type Set struct {
	diag.Pos
	Option *Option
}

// Reset restores the default of a setting, or without a Key, of all.
type Reset struct {
	diag.Pos
	Key string
}

// Insert writes a query's result to a table.
type Insert struct {
	diag.Pos
	Table     Path
	Overwrite bool
	Hints     []Hint
	Partition []StaticPartition
	Columns   []Ident
	Query     *Query
}

// StaticPartition is one entry of INSERT's PARTITION clause.
type StaticPartition struct {
	Column Ident
	Value  Expr
}

// StatementSet runs several INSERTs as one job. It stands for EXECUTE STATEMENT SET BEGIN ... END
// and for BEGIN STATEMENT SET; ... END alike.
type StatementSet struct {
	diag.Pos
	Inserts []*Insert
}

// Explain shows the plan of a [Query], [Insert] or [StatementSet].
// Flink's detail words (PLAN FOR, CHANGELOG_MODE, ESTIMATED_COST...) are accepted and dropped.
type Explain struct {
	diag.Pos
	Statement Statement
}

func (*Query) statement()          {}
func (*CreateTable) statement()    {}
func (*CreateView) statement()     {}
func (*CreateDatabase) statement() {}
func (*Drop) statement()           {}
func (*Use) statement()            {}
func (*Show) statement()           {}
func (*Describe) statement()       {}
func (*Set) statement()            {}
func (*Reset) statement()          {}
func (*Insert) statement()         {}
func (*StatementSet) statement()   {}
func (*Explain) statement()        {}
