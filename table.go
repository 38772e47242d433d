package freshet

import (
	"fmt"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/compose"
	"github.com/freshet-sql/freshet/internal/diag"
)

// Table is a query that is built step by step, starting with [From] or [FromSQL]. It is an immutable value
// that belongs to no engine: each method returns a new Table, and names are looked up when it runs.
//
// To run it, give it as the argument for a ?, where it stands for its query in parentheses:
//
//	freshet.Query[Row](ctx, engine, "?", table)
//	engine.Exec(ctx, "CREATE MATERIALIZED VIEW totals AS ?", table)
//	engine.Submit(ctx, "copy", "?", table.InsertInto("archive"))
//
// Expressions are SQL, and each ? in them takes a value, a [Name] or another Table.
// The call that runs a table reports the mistakes in it, and says which step has them.
type Table struct {
	start string // how the chain begins, for errors
	steps int
	last  diag.Pos // the latest step
	name  string   // what qualifies its columns; a join has none

	// A table is either a whole query, or a FROM clause with conditions that still lacks its SELECT.
	whole, from, where compose.Text
	joined, united     bool // what the latest step did
}

// Name is an argument that stands for the name of a column, table or the like, rather than for a value.
// It is one name whatever it holds, so "db.orders" is not a table in a database; for that write ?.? with two.
type Name string

// From starts with a table or view, which is named as in SQL.
func From(table string) Table {
	t := Table{start: "From(" + diag.Quote(table) + ")"}.next("From", table)
	t.from, t.name = quotedTable(t.last, table)
	return t
}

// FromSQL starts with one query, which has no semicolon after it.
func FromSQL(query string, args ...any) Table {
	t := Table{start: "FromSQL(" + diag.Quote(query) + ")"}.next("FromSQL", query)
	t.whole = t.clause(compose.Query, args)
	return t
}

// As gives the table the name by which later steps qualify its columns. Without it, that is the name given to [From].
func (t Table) As(name string) Table {
	next := t.next("As", name)
	next.name = name
	next.from = compose.Format(next.last, "(%s) AS %s", t.query(next.last), compose.Names(next.last, "", name))
	return next
}

// Select computes a select list, such as "id, price * ? AS gross" or "DISTINCT city".
// With aggregates and no [Table.GroupBy], it gives one row.
func (t Table) Select(columns string, args ...any) Table {
	return Grouped{table: t}.Select(columns, args...)
}

// Filter keeps the rows for which a condition is true. After a grouped Select it does what HAVING does.
func (t Table) Filter(condition string, args ...any) Table {
	next := t.next("Filter", condition)
	format := "%s AND (%s)"
	if t.where.Empty() {
		format = "%s WHERE (%s)"
	}
	next.from = t.source(next.last)
	next.where = compose.Format(next.last, format, t.where, next.clause(compose.Condition, args))
	return next
}

// Grouped is a table whose rows are in groups, and which awaits its [Grouped.Select].
type Grouped struct {
	table Table
	keys  compose.Text
}

// GroupBy groups rows by keys, such as "region, city" or "ROLLUP (region, city)".
func (t Table) GroupBy(keys string, args ...any) Grouped {
	next := t.next("GroupBy", keys)
	t.steps = next.steps
	return Grouped{t, compose.Format(next.last, " GROUP BY %s", next.clause(compose.GroupKeys, args))}
}

// Select gives a row for each group, computed from its keys and from aggregates.
func (g Grouped) Select(columns string, args ...any) Table {
	next := g.table.next("Select", columns)
	next.whole = compose.Format(next.last, "%s%s%s", g.table.source(next.last), g.table.where, g.keys)
	// A mistake in an earlier step is the one to report, though the list stands first in SQL.
	if next.whole.Err() == nil {
		next.whole = compose.Format(next.last, "SELECT %s FROM %s", next.clause(compose.SelectList, args), next.whole)
	}
	return next
}

// Tumble puts each row in one of a run of windows of a size, by a column that is a time attribute.
// Like the other windows, it adds the columns window_start, window_end and window_time. Group by the first two.
func (t Table) Tumble(timeColumn string, size time.Duration) Table {
	return t.window("Tumble", timeColumn, nil, size)
}

// Hop puts each row in every window of a size that holds it, where one starts at each slide.
func (t Table) Hop(timeColumn string, slide, size time.Duration) Table {
	return t.window("Hop", timeColumn, nil, slide, size)
}

// Cumulate puts each row in windows that start together, and grow by a step until they have a size.
func (t Table) Cumulate(timeColumn string, step, size time.Duration) Table {
	return t.window("Cumulate", timeColumn, nil, step, size)
}

// Session puts rows in one window for as long as no more than a gap lies between them.
// Each value of the columns in partitionBy has sessions of its own.
func (t Table) Session(timeColumn string, gap time.Duration, partitionBy ...string) Table {
	return t.window("Session", timeColumn, partitionBy, gap)
}

func (t Table) window(method, timeColumn string, partitionBy []string, lengths ...time.Duration) Table {
	shown := []string{timeColumn}
	for _, length := range lengths {
		shown = append(shown, length.String())
	}
	next := t.next(method, strings.Join(append(shown, partitionBy...), ", "))
	at := next.last
	args := compose.Format(at, "TABLE (%s)", t.query(at))
	if len(partitionBy) > 0 {
		args = compose.Format(at, "%s PARTITION BY (%s)", args, compose.Names(at, ", ", partitionBy...))
	}
	args = compose.Format(at, "%s, DESCRIPTOR(%s)", args, compose.Names(at, "", timeColumn))
	for _, length := range lengths {
		args = compose.Format(at, "%s, %s", args, compose.Value(at, length))
	}
	next.from = next.named(compose.Format(at, strings.ToUpper(method)+"(%s)", args))
	return next
}

// Join pairs the rows of two tables for which a condition is true. The names of both sides
// qualify their columns in the joins that follow directly, and then in Filter, GroupBy and one Select.
func (t Table) Join(right Table, on string, args ...any) Table {
	return t.join("Join", "JOIN", right, on, args)
}

// LeftJoin is [Table.Join] that also keeps this table's rows that have no partner.
func (t Table) LeftJoin(right Table, on string, args ...any) Table {
	return t.join("LeftJoin", "LEFT JOIN", right, on, args)
}

// RightJoin is [Table.Join] that also keeps the right table's rows that have no partner.
func (t Table) RightJoin(right Table, on string, args ...any) Table {
	return t.join("RightJoin", "RIGHT JOIN", right, on, args)
}

// FullJoin is [Table.Join] that also keeps the rows of both tables that have no partner.
func (t Table) FullJoin(right Table, on string, args ...any) Table {
	return t.join("FullJoin", "FULL JOIN", right, on, args)
}

func (t Table) join(method, operator string, right Table, on string, args []any) Table {
	next := t.next(method, on)
	at := next.last
	partner := right.side(at)
	if right.joined {
		partner = compose.Format(at, "(%s)", partner)
	}
	next.from = compose.Format(at, "%s "+operator+" %s ON %s", t.side(at), partner, next.clause(compose.Condition, args))
	next.name, next.joined = "", true
	return next
}

// Union gives the distinct rows of two tables, whose columns are matched by position.
func (t Table) Union(other Table) Table { return t.union("Union", "UNION", other) }

// UnionAll gives all the rows of two tables, whose columns are matched by position.
func (t Table) UnionAll(other Table) Table { return t.union("UnionAll", "UNION ALL", other) }

func (t Table) union(method, operator string, other Table) Table {
	next := t.next(method, other.start)
	left := t.query(next.last)
	// A chain of unions stays flat, so that a long one does not pass the limit on nesting.
	if !t.united {
		left = compose.Format(next.last, "(%s)", left)
	}
	// With a SELECT of its own, this step is where columns that do not match are reported.
	next.whole = compose.Format(next.last, "%s "+operator+" SELECT * FROM (%s)", left, other.query(next.last))
	next.united = true
	return next
}

// Insert is an INSERT statement. As the argument for a ? it stands for that statement,
// in [Engine.Exec], in [Engine.Submit], after EXPLAIN or within a statement set.
type Insert struct{ text compose.Text }

// InsertInto writes the rows to a table, which is named as in SQL.
// They fill the given columns in order, or if none are given, all of them.
func (t Table) InsertInto(table string, columns ...string) Insert {
	at := t.next("InsertInto", strings.Join(append([]string{table}, columns...), ", ")).last
	target, _ := quotedTable(at, table)
	if len(columns) > 0 {
		target = compose.Format(at, "%s (%s)", target, compose.Names(at, ", ", columns...))
	}
	return Insert{compose.Format(at, "INSERT INTO %s %s", target, t.query(at))}
}

func (i Insert) statement(at diag.Pos) compose.Text {
	if i.text.Empty() {
		return compose.Failed(at.Errorf("this Insert is empty; make one with InsertInto"))
	}
	return i.text
}

// String returns the table's SQL with a ? for each value, or the first mistake that is known without an engine.
// It is for people to read, and its form may change.
func (t Table) String() string {
	query := t.query(t.last)
	if err := query.Err(); err != nil {
		return err.Error()
	}
	return query.Script().Text
}

// next starts the step after t's last. Its errors show source, which is what the method was given.
func (t Table) next(method, source string) Table {
	script := &diag.Script{Name: method, Text: source}
	if t.start != "" {
		script.Name = fmt.Sprintf("step %d (%s) of %s", t.steps+1, method, t.start)
	}
	return Table{start: t.start, steps: t.steps + 1, name: t.name, last: diag.Pos{Script: script}}
}

// clause returns the SQL that the latest step was given.
func (t Table) clause(kind compose.Clause, args []any) compose.Text {
	return kind.Check(t.last, compose.Fill(t.last.Script, args, operand))
}

// named gives an item of a FROM clause the table's name.
func (t Table) named(item compose.Text) compose.Text {
	if t.name == "" {
		return item
	}
	return compose.Format(t.last, "%s AS %s", item, compose.Names(t.last, "", t.name))
}

// query returns the table as a query. at is the step or the ? that uses it.
func (t Table) query(at diag.Pos) compose.Text {
	if !t.whole.Empty() {
		return t.whole
	}
	return compose.Format(t.last, "SELECT * FROM %s%s", t.source(at), t.where)
}

// source returns the FROM clause that t.where follows.
func (t Table) source(at diag.Pos) compose.Text {
	switch {
	case !t.whole.Empty():
		return t.named(compose.Format(t.last, "(%s)", t.whole))
	case t.from.Empty():
		return compose.Failed(at.Errorf("a Table is empty; start one with From or FromSQL"))
	}
	return t.from
}

// side returns the table as one side of a join.
func (t Table) side(at diag.Pos) compose.Text {
	if t.where.Empty() {
		return t.source(at)
	}
	return t.named(compose.Format(t.last, "(%s)", t.query(at)))
}

// quotedTable returns a table's name as SQL, and its last part.
func quotedTable(at diag.Pos, table string) (quoted compose.Text, last string) {
	path, err := parseName(table)
	if err != nil {
		return compose.Failed(at.Wrap(err)), ""
	}
	return compose.Names(at, ".", ast.Texts(path)...), path.Last().Text
}
