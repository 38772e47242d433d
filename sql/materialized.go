package sql

import "github.com/freshet-sql/freshet/internal/ast"

// materializedView reads what follows the name. Flink's clauses on how often to refresh have no effect, since a view is always fresh.
func (r *reader) materializedView(view *ast.CreateMaterializedView) *ast.CreateMaterializedView {
	if r.At("(") {
		r.parens(func() { r.list(func() { r.viewElement(view) }) })
	}
	if view.Comment = r.comment(); r.Accept("PARTITIONED") {
		r.Expect("BY")
		r.columnNames()
	}
	if options := r.options(); options != nil {
		r.failf(options[0].Pos, "a materialized view is kept in memory, and takes no options; to write its rows elsewhere, INSERT them into a table")
	}
	if r.Accept("FRESHNESS") {
		r.Expect("=")
		r.Expect("INTERVAL")
		r.string("a number in quotes")
		r.ExpectOne("SECOND", "MINUTE", "HOUR", "DAY", "SECONDS", "MINUTES", "HOURS", "DAYS")
	}
	if r.Accept("REFRESH_MODE") {
		r.Expect("=")
		r.ExpectOne("CONTINUOUS", "FULL")
	}
	r.viewQuery(&view.CreateView)
	return view
}

func (r *reader) viewElement(view *ast.CreateMaterializedView) {
	switch {
	case r.At("WATERMARK FOR"):
		r.unsupported(r.Pos(), "a WATERMARK on a materialized view; a plain view keeps the event time of its tables")
	case r.atConstraint():
		table := &ast.CreateTable{PrimaryKey: view.PrimaryKey}
		r.primaryKey(table, r.columnNames)
		view.PrimaryKey = table.PrimaryKey
	default:
		view.Columns = append(view.Columns, r.anyName("a column name"))
	}
}
