package function

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/sql"
)

func testEnv(t testing.TB) *expr.Env {
	zone, err := LoadZone("America/New_York")
	require.NoError(t, err)
	return &expr.Env{Zone: zone, Now: func() time.Time { return time.Date(2024, 7, 1, 3, 4, 5, 678900000, time.UTC) }}
}

func parseExpr(t testing.TB, text string) ast.Expr {
	script, err := sql.Parse(diag.NewScript("SELECT " + text))
	require.NoError(t, err)
	return script.Statements[0].(*ast.Query).Body.(*ast.Select).Items[0].Expr
}

// testBinder turns syntax into calls, as the planner does.
type testBinder struct {
	columns []*expr.Column
	// With lift set, each literal becomes a further column, and values holds what it was.
	lift   bool
	values []vec.Value
	used   []signature // by each call, innermost first
}

func (b *testBinder) column(name string, t changelog.Type) *expr.Column {
	b.columns = append(b.columns, &expr.Column{ID: expr.ColumnID(len(b.columns)), Name: name, DataType: t})
	return b.columns[len(b.columns)-1]
}

func (b *testBinder) bind(node ast.Expr) (expr.Expr, error) {
	switch node := node.(type) {
	case *ast.Keyword:
		return expr.Keyword(node.Word), nil
	case *ast.TypeName:
		return expr.Null(node.Type), nil
	case *ast.Literal:
		if !b.lift {
			return &expr.Literal{Value: node.Value, DataType: node.Type}, nil
		}
		b.values = append(b.values, node.Value)
		return b.column("", node.Type), nil
	case *ast.Name:
		for _, column := range b.columns {
			if column.Name == node.Path.String() {
				return column, nil
			}
		}
		return nil, invalid("no column %s", node.Path)
	}
	call := node.(*ast.Call)
	args, err := b.bindAll(call.Args)
	if err != nil {
		return nil, err
	}
	for _, f := range formsByName()[call.Name] {
		if _, ok := match(f.pattern, args); ok {
			b.used = append(b.used, f.signature)
			break
		}
	}
	return Call(call.Name, args...)
}

func (b *testBinder) bindAll(nodes []ast.Expr) ([]expr.Expr, error) {
	args := make([]expr.Expr, len(nodes))
	for i, node := range nodes {
		var err error
		if args[i], err = b.bind(node); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// evaluate runs e over the binder's columns, given row by row.
func (b *testBinder) evaluate(e expr.Expr, env *expr.Env, rows ...[]vec.Value) (*vec.Vector, error) {
	program, err := expr.Compile([]expr.Expr{e}, b.columns, env)
	if err != nil {
		return nil, err
	}
	vectors := make([]*vec.Vector, len(b.columns))
	for i, column := range b.columns {
		vectors[i] = vec.New(column.DataType, len(rows))
		for row, values := range rows {
			if !values[i].IsNull() {
				vectors[i].Append(values[i])
				continue
			}
			vectors[i].Append(junk(vectors[i].Layout))
			vectors[i].SetNull(row)
		}
	}
	results, err := program.Eval(vectors, len(rows))
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

// junk returns what may lie under a NULL in a lent vector: a value that some other type has left there.
func junk(layout vec.Layout) vec.Value {
	if layout == vec.String {
		return vec.StringValue("\xff\xffjunk")
	}
	return vec.WideValue(decimal.Int128{Lo: 0xa5a5a5a5a5a5a5a5, Hi: -0x5a5a5a5a5a5a5a5b})
}

func show(v vec.Value, t changelog.Type, env *expr.Env) string {
	return string((&row{env: env}).appendText(nil, v, t))
}

func parseType(t testing.TB, name string) changelog.Type {
	if name == "NULL" {
		return types.Null
	}
	return parseExpr(t, "CAST(NULL AS "+name+")").(*ast.Call).Args[2].(*ast.TypeName).Type
}

// example is a line of testdata/examples.txt.
type example struct{ sql, kind, want string }

func loadExamples(t *testing.T) (examples []example) {
	text, err := os.ReadFile("testdata/examples.txt")
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		text, outcome, ok := strings.Cut(line, " => ")
		require.True(t, ok, line)
		kind, want, _ := strings.Cut(outcome, ": ")
		examples = append(examples, example{text, kind, want})
	}
	return examples
}
