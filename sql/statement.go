package sql

import (
	"strings"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/sql/internal/token"
)

func (r *reader) statement() ast.Statement {
	at := r.Pos()
	if statement := r.runnable(); statement != nil {
		return statement
	}
	switch r.AcceptOne("CREATE", "DROP", "USE", "SHOW", "DESCRIBE", "DESC", "SET", "RESET", "EXPLAIN", "BEGIN") {
	case "CREATE":
		return r.create(at)
	case "DROP":
		return r.drop(at)
	case "USE":
		return r.use(at)
	case "SHOW":
		return r.show(at)
	case "DESCRIBE", "DESC":
		return r.describe(at)
	case "SET":
		return r.set(at)
	case "RESET":
		return r.reset(at)
	case "EXPLAIN":
		return r.explain(at)
	case "BEGIN":
		r.Expect("STATEMENT SET ;")
		return r.statementSet(at)
	}
	r.refuse(at, "", "ALTER MATERIALIZED TABLE", "ALTER TABLE", "ALTER VIEW", "ALTER DATABASE", "ALTER FUNCTION",
		"ALTER CATALOG", "ALTER MODEL", "ALTER", "REPLACE TABLE", "TRUNCATE TABLE", "ANALYZE TABLE", "UPDATE", "DELETE",
		"MERGE", "UPSERT", "CALL", "LOAD MODULE", "UNLOAD MODULE", "ADD JAR", "REMOVE JAR", "STOP JOB",
		"COMPILE AND EXECUTE PLAN", "COMPILE PLAN")
	r.Unexpected("a statement such as SELECT, INSERT or CREATE")
	return nil
}

// refuse fails if one of the phrases, which would make a statement that has no node, comes next.
func (r *reader) refuse(at diag.Pos, before string, phrases ...string) {
	if phrase := r.AcceptOne(phrases...); phrase != "" {
		r.unsupported(at, before+phrase)
	}
}

// runnable reads a statement that can be explained, or returns nil if none comes next.
func (r *reader) runnable() ast.Statement {
	at := r.Pos()
	r.refuse(at, "", "EXECUTE PLAN")
	execute := r.Accept("EXECUTE")
	switch {
	case r.atQuery():
		return r.querySlot(r.query)
	case r.At("INSERT"):
		return r.insert()
	case r.Accept("STATEMENT"):
		r.Expect("SET BEGIN")
		return r.statementSet(at)
	case execute:
		r.Unexpected("STATEMENT SET, INSERT or a query")
	}
	return nil
}

func (r *reader) explain(at diag.Pos) *ast.Explain {
	if !r.Accept("PLAN FOR") {
		for r.AcceptOne("CHANGELOG_MODE", "ESTIMATED_COST", "JSON_EXECUTION_PLAN", "PLAN_ADVICE") != "" && r.Accept(",") {
			continue
		}
	}
	r.refuse(at, "EXPLAIN ", "CREATE", "REPLACE")
	explain := &ast.Explain{Pos: at, Statement: r.runnable()}
	if explain.Statement == nil {
		r.Unexpected("a query, INSERT or STATEMENT SET")
	}
	return explain
}

func (r *reader) statementSet(at diag.Pos) *ast.StatementSet {
	set := &ast.StatementSet{Pos: at}
	r.insertTexts = nil
	for r.Err() == nil && (len(set.Inserts) == 0 || !r.Accept("END")) {
		if len(set.Inserts) > 0 && !r.At("INSERT") {
			r.Unexpected("INSERT or END")
		}
		insert := r.insert()
		set.Inserts, r.insertTexts = append(set.Inserts, insert), append(r.insertTexts, r.Since(insert.Pos))
		if !r.At("END") {
			r.Expect(";")
		}
	}
	return set
}

func (r *reader) insert() *ast.Insert {
	insert := &ast.Insert{Pos: r.Pos()}
	r.Expect("INSERT")
	insert.Overwrite = r.ExpectOne("INTO", "OVERWRITE") == "OVERWRITE"
	r.Accept("TABLE")
	insert.Table, insert.Hints = r.path("a table"), r.hints()
	r.staticPartitions(insert)
	if r.At("(") && !r.Peek(0).OpensQuery && r.Peek(1).Key != "(" {
		insert.Columns = r.columnNames()
		r.staticPartitions(insert)
	}
	insert.Query = r.querySlot(r.query)
	return insert
}

// staticPartitions reads a PARTITION clause. A column without a value is left to the query.
func (r *reader) staticPartitions(insert *ast.Insert) {
	if !r.Accept("PARTITION") {
		return
	}
	r.parens(func() {
		r.list(func() {
			if column := r.anyName("a column name"); r.Accept("=") {
				i := len(insert.Partition)
				insert.Partition = append(insert.Partition, ast.StaticPartition{Column: column})
				r.slot(func(e ast.Expr) { insert.Partition[i].Value = e })
				r.expr()
			}
		})
	})
}

func (r *reader) set(at diag.Pos) *ast.Set {
	if r.atStatementEnd() {
		return &ast.Set{Pos: at}
	}
	option := &ast.Option{Pos: r.Pos(), Key: r.settingText("a setting", "=")}
	r.Expect("=")
	option.Value = r.settingText("a value", ";")
	return &ast.Set{Pos: at, Option: option}
}

func (r *reader) reset(at diag.Pos) *ast.Reset {
	if r.atStatementEnd() {
		return &ast.Reset{Pos: at}
	}
	keyAt, key := r.Pos(), r.settingText("a setting", ";")
	if key == "" {
		r.failf(keyAt, "the name of a setting cannot be empty")
	}
	return &ast.Reset{Pos: at, Key: key}
}

// settingText reads a string or, as Flink's SQL client allows, bare text on one line up to a symbol.
func (r *reader) settingText(what, until string) string {
	if r.Peek(0).Kind == token.String || r.At(until) || r.atStatementEnd() {
		return r.string(what)
	}
	start := r.Pos()
	for r.Next(); !r.At(until) && !r.atStatementEnd() && !r.OnNewLine(); {
		r.Next()
	}
	return r.Since(start)
}

func (r *reader) use(at diag.Pos) *ast.Use {
	if r.Peek(1).IsName() {
		r.refuse(at, "USE ", "MODULES")
	}
	return &ast.Use{Pos: at, Catalog: r.Peek(1).IsName() && r.Accept("CATALOG"), Name: r.path("a name")}
}

func (r *reader) describe(at diag.Pos) *ast.Describe {
	if r.Peek(1).Kind == token.String || r.Peek(1).IsName() {
		r.refuse(at, "DESCRIBE ", "CATALOG", "DATABASE", "FUNCTION", "JOB", "MODEL")
		r.AcceptOne("EXTENDED", "TABLE")
	}
	if t := r.Peek(0); t.Kind == token.String && t.Prefix == token.Plain {
		return &ast.Describe{Pos: at, File: r.tableName()}
	}
	return &ast.Describe{Pos: at, Name: r.path("a table")}
}

func (r *reader) show(at diag.Pos) *ast.Show {
	r.refuse(at, "SHOW ", "MODULES", "FULL MODULES", "JARS", "JOBS", "PARTITIONS", "PROCEDURES", "MODELS",
		"CREATE CATALOG", "CREATE MODEL")
	show := &ast.Show{Pos: at, What: r.ExpectOne("CATALOGS", "CURRENT CATALOG", "DATABASES", "CURRENT DATABASE",
		"TABLES", "VIEWS", "COLUMNS", "FUNCTIONS", "USER FUNCTIONS", "CREATE TABLE", "CREATE VIEW",
		"MATERIALIZED VIEWS", "MATERIALIZED TABLES", "CREATE MATERIALIZED VIEW", "CREATE MATERIALIZED TABLE")}
	show.What = strings.Replace(show.What, "MATERIALIZED TABLE", "MATERIALIZED VIEW", 1)
	switch {
	case strings.HasPrefix(show.What, "CURRENT"):
		return show
	case strings.HasPrefix(show.What, "CREATE"):
		show.Name = r.path("a name")
		return show
	case show.What == "COLUMNS":
		r.ExpectOne("FROM", "IN")
		show.Name = r.path("a table")
	case show.What != "CATALOGS" && r.AcceptOne("FROM", "IN") != "":
		show.Name = r.path("a name")
	}
	if form := r.AcceptOne("LIKE", "ILIKE", "NOT LIKE", "NOT ILIKE"); form != "" {
		show.Filter = &ast.ShowFilter{
			Not: strings.HasPrefix(form, "NOT"), IgnoreCase: strings.HasSuffix(form, "ILIKE"), Pattern: r.string("a pattern"),
		}
	}
	return show
}
