package check

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/function"
)

// reservedList holds, in order, the words that Flink 2.2's parser refuses as the name of a column.
//
//go:embed reserved.txt
var reservedList string

var reservedWords = sync.OnceValue(func() []string { return strings.Fields(reservedList) })

// textAt returns the script from a place on.
func textAt(at diag.Pos) string {
	if at.Script == nil {
		return ""
	}
	return at.Script.Text[at.Offset:]
}

func startsWith(at diag.Pos, word string) bool {
	text := textAt(at)
	return strings.EqualFold(text[:min(len(word), len(text))], word)
}

var insertIntoTable = regexp.MustCompile(`(?i)^INSERT\s+\w+\s+TABLE\s`)

// checkSyntax finds what shows in the statement as it is written.
func (c *checker) checkSyntax() {
	for node := range ast.All(c.statement) {
		switch n := node.(type) {
		case ast.Ident:
			c.checkName(n)
		case *ast.Call:
			c.checkCall(n)
		case *ast.Quantified:
			c.checkOperator(n.Pos)
			c.checkSubquery(n.Query)
		case *ast.Exists:
			c.checkSubquery(n.Query)
		case *ast.Subquery:
			c.checkSubquery(n.Query)
		case *ast.Literal:
			c.checkNumber(n)
			c.checkInterval(n)
		case *ast.Select:
			c.checkSelect(n)
		case *ast.Values:
			c.checkNulls(slices.Concat(n.Rows...)...)
		case *ast.SetOp:
			if startsWith(n.Pos, "MINUS") {
				c.block(n.Pos, "Flink has no MINUS", "write EXCEPT")
			}
		case *ast.Param:
			c.unplannable = true
			c.block(n.Pos, "only a Go program can give a value for ?", "write the value")
		case *ast.TableName:
			c.checkTableName(n)
		case *ast.TableFunction:
			c.checkKnown(n.Pos, n.Name)
		case ast.TableArg:
			for _, column := range n.Descriptor {
				c.descriptors[column.Pos] = true
			}
		case *ast.MatchRecognize:
			c.checkPattern(n)
		case *ast.Insert:
			if c.unplannable = c.unplannable || c.broken[n.Table.Last().Text]; insertIntoTable.MatchString(textAt(n.Pos)) {
				c.block(n.Pos, "Flink takes no TABLE before the name in an INSERT", "remove that word")
			}
		case *ast.CreateTable:
			if n.Temporary && n.As != nil {
				c.block(n.Pos, "Flink has no CREATE TEMPORARY TABLE AS", "remove TEMPORARY")
			}
		}
	}
}

// checkName reports a reserved word where it is first used as a name.
func (c *checker) checkName(name ast.Ident) {
	word := strings.ToUpper(name.Text)
	if _, reserved := slices.BinarySearch(reservedWords(), word); reserved && startsWith(name.Pos, word) && c.first("name "+name.Text) {
		c.block(name.Pos, word+" is a reserved word in Flink", fmt.Sprintf("write `%s`, here and wherever else it is a name", name.Text))
	}
}

func (c *checker) checkTypes() {
	for _, name := range c.script.FieldNames {
		c.checkName(name)
	}
	for _, name := range c.script.TypeNames {
		if name.Text == "REAL" {
			c.block(name.Pos, "Flink has no type REAL", "write FLOAT")
		}
	}
}

func (c *checker) checkTableName(name *ast.TableName) {
	if name.File {
		c.block(name.Pos, "Flink cannot read a file by its path", "declare it with CREATE TABLE and the filesystem connector; DESCRIBE 'path' shows its columns")
	}
	c.unplannable = c.unplannable || name.File || c.broken[name.Path.Last().Text]
}

func (c *checker) checkOperator(at diag.Pos) {
	if startsWith(at, "!=") {
		c.block(at, "Flink has no operator !=", "write <>")
	}
}

func (c *checker) checkCall(call *ast.Call) {
	c.calls[call.Name] = call.Pos
	c.checkOperator(call.Pos)
	switch call.Name {
	case "+", "-", "*", "/", "%", "||", "CONCAT", "UPPER", "LOWER", "IF":
		c.checkNulls(call.Args...)
	case "GROUPING SETS":
		return
	case "COUNT":
		if row, ok := firstOf(call.Args).(*ast.Call); len(call.Args) > 1 || ok && row.Name == "ROW" && call.Distinct {
			c.block(call.Pos, "Flink counts only one column", "count in an outer query over SELECT DISTINCT, or count a CONCAT_WS of the columns")
		}
	case "CONVERT_TZ":
		for _, zone := range call.Args[min(1, len(call.Args)):] {
			if literal, ok := zone.(*ast.Literal); ok && (startsWith(literal.Pos, "'+") || startsWith(literal.Pos, "'-")) {
				c.warn(literal.Pos, "Flink takes a bare offset for UTC", "put GMT before it, as in 'GMT+08:00'")
			}
		}
	}
	// Operators and other syntax have names too, which are not what is written.
	if startsWith(call.Pos, call.Name) && strings.HasPrefix(strings.TrimSpace(textAt(call.Pos)[len(call.Name):]), "(") || startsWith(call.Pos, "`") {
		c.checkKnown(call.Pos, call.Name)
	}
}

func firstOf(args []ast.Expr) ast.Expr {
	if len(args) == 0 {
		return nil
	}
	return args[0]
}

func (c *checker) checkKnown(at diag.Pos, name string) {
	if !function.IsTaken(name) {
		c.unplannable = true
		c.block(at, "unknown function "+diag.Quote(name)+diag.Suggest(name, function.Names()), "a Go function cannot run on Flink: write it with built-in functions")
	}
}

func (c *checker) checkNulls(exprs ...ast.Expr) {
	for _, e := range exprs {
		if literal, ok := e.(*ast.Literal); ok && literal.Type.ID == changelog.TypeNull {
			c.block(literal.Pos, "Flink needs a type for this NULL", "write CAST(NULL AS type)")
		}
	}
}

var exactNumber = regexp.MustCompile(`^-?\s*[\d.]+`)

func (c *checker) checkNumber(literal *ast.Literal) {
	if literal.Type.ID != changelog.TypeDecimal {
		return
	}
	digits := strings.Join(strings.Fields(strings.Replace(exactNumber.FindString(textAt(literal.Pos)), ".", "", 1)), "")
	if _, err := strconv.ParseInt(digits, 10, 64); err != nil && digits != "" {
		c.block(literal.Pos, "Flink takes no number with more digits than a BIGINT", "write CAST('number' AS DECIMAL(38, scale))")
	}
}

// longInterval matches one whose first field is 100 or more, up to the bracket of its precision if it has one.
var longInterval = regexp.MustCompile(`(?i)^INTERVAL[\s+-]*'[\s+-]*0*[1-9]\d\d[^']*'\s*(\w+)\s*(\(?)`)

func (c *checker) checkInterval(literal *ast.Literal) {
	if match := longInterval.FindStringSubmatch(textAt(literal.Pos)); match != nil && match[2] == "" {
		c.block(literal.Pos, "Flink takes only two digits in an interval without a precision",
			fmt.Sprintf("write %s(3), or beyond 999 use a larger unit", strings.ToUpper(match[1])))
	}
}

func (c *checker) checkSelect(s *ast.Select) {
	for _, item := range s.Items {
		c.checkNulls(item.Expr)
		if call, ok := item.Expr.(*ast.Call); ok && call.Over != nil {
			c.selects[call.Pos] = s
		}
	}
	if s.Qualify != nil && !hasWindow(s) {
		c.block(s.Qualify.Position(), "Flink takes QUALIFY only with a window function", "use WHERE or HAVING")
	}
}

func (c *checker) checkSubquery(query *ast.Query) {
	body, ok := query.Body.(*ast.Select)
	if !ok {
		return
	}
	from := body.From
	if aliased, ok := from.(*ast.Aliased); ok {
		from = aliased.Table
	}
	if unnest, ok := from.(*ast.Unnest); ok {
		if _, outer := firstOf(unnest.Args).(*ast.Name); outer {
			c.block(unnest.Pos, "Flink cannot UNNEST an outer column in a subquery", "join to the UNNEST in the outer query, or use a function such as ARRAY_CONTAINS")
		}
	}
}

func hasWindow(root ast.Node) bool {
	for node := range ast.All(root) {
		if _, ok := node.(*ast.Window); ok {
			return true
		}
	}
	return false
}

func (c *checker) checkPattern(match *ast.MatchRecognize) {
	for _, item := range slices.Concat(match.Measures, match.Define) {
		for node := range ast.All(item.Expr) {
			if call, ok := node.(*ast.Call); ok && (call.Distinct || call.Filter != nil) {
				c.block(call.Pos, "Flink takes no DISTINCT or FILTER in MATCH_RECOGNIZE", "aggregate a CASE instead of a FILTER, and remove duplicates before the pattern")
			}
		}
	}
}
