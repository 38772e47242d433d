package planner

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/planner/internal/bind"
	"github.com/freshet-sql/freshet/planner/internal/infer"
	"github.com/freshet-sql/freshet/planner/internal/rules"
	"github.com/freshet-sql/freshet/sql"
)

var update = flag.Bool("update", false, "rewrite the answers in testdata")

const schema = `
CREATE TABLE orders (id INT, buyer INT, item STRING, qty INT, tags ARRAY<STRING>) WITH ('mode' = 'append');
CREATE TABLE visits (buyer INT, page STRING) WITH ('mode' = 'append');
CREATE TABLE buyers (id INT, name STRING, city INT, PRIMARY KEY (id) NOT ENFORCED) WITH ('mode' = 'retract');
CREATE TABLE cities (id INT, name STRING, PRIMARY KEY (id) NOT ENFORCED) WITH ('mode' = 'upsert');
CREATE TABLE totals (k INT, n BIGINT, PRIMARY KEY (k) NOT ENFORCED) WITH ('mode' = 'upsert');
CREATE TABLE pairs (a INT, b INT, PRIMARY KEY (a, b) NOT ENFORCED) WITH ('mode' = 'upsert');
CREATE TABLE archive (k INT, n BIGINT) WITH ('mode' = 'append')`

// tables opens the tables of the schema.
type tables map[*catalog.Table]*plan.Source

func modeOf(table *catalog.Table) changelog.Mode {
	return map[string]changelog.Mode{"append": changelog.Append, "upsert": changelog.Upsert, "retract": changelog.Retract}[table.Options["mode"]]
}

func (opened tables) Source(table *catalog.Table, _ map[string]string) (*plan.Source, error) {
	if columns := table.Readable(); opened[table] == nil {
		opened[table] = &plan.Source{
			Name: table.Name.String(), Fields: columns.Fields(), Key: columns.Positions(table.PrimaryKey),
			Mode: modeOf(table), NeedsNormalizing: modeOf(table) == changelog.Upsert, KeepsKeys: true,
		}
	}
	return opened[table], nil
}

func (tables) Target(table *catalog.Table, _ map[string]string, _ bool, _ map[string]string) (*plan.Target, error) {
	columns := table.Writable()
	return &plan.Target{Name: table.Name.String(), Fields: columns.Fields(), Key: columns.Positions(table.PrimaryKey), Mode: modeOf(table)}, nil
}

func parse(t *testing.T, text string) []ast.Statement {
	t.Helper()
	script, err := sql.Parse(diag.NewScript(text))
	require.NoError(t, err)
	return script.Statements
}

func newEnv(t *testing.T) *catalog.Env {
	t.Helper()
	env := &catalog.Env{Catalog: catalog.New(), Database: catalog.DefaultDatabase, Tables: tables{}, Expr: &expr.Env{Zone: time.UTC}}
	for _, statement := range parse(t, schema) {
		create := statement.(*ast.CreateTable)
		env.Catalog.Put(&catalog.Table{
			Header:  catalog.Header{Name: catalog.Name{Database: env.Database, Object: create.Name.String()}},
			Columns: create.Columns, PrimaryKey: ast.Texts(create.PrimaryKey), Options: map[string]string{"mode": create.Options[0].Value},
		})
	}
	return env
}

// explain plans a statement, and also returns the rules that fired.
func explain(t *testing.T, text string) (explained string, fired []string, err error) {
	t.Helper()
	binder := &bind.Env{Env: newEnv(t)}
	binder.Batch = strings.Contains(text, "-- in batch mode")
	var sink *plan.Sink
	switch statement := parse(t, text)[0].(type) {
	case *ast.Insert:
		sink, err = binder.Insert(statement)
	case *ast.Query:
		var r bind.Relation
		r, err = binder.Query(statement)
		sink = &plan.Sink{Input: r.Node, Target: &plan.Target{Fields: fields(r), Mode: changelog.Retract}, Values: r.Values()}
	}
	context := &rules.Context{
		Cache: infer.Cache{Batch: binder.Batch}, Env: binder.Env, IDs: &binder.IDs,
		Fired: func(rule string) { fired = append(fired, rule) },
	}
	if err == nil {
		sink, err = context.Apply(sink)
	}
	if err != nil {
		return err.Error(), fired, err
	}
	return Explain(newGraph(context, []*plan.Sink{sink})), fired, nil
}

// TestGolden checks each paragraph of the files in testdata: a statement, a line of ----, and its plan
// or error. A first line of "-- fires RULE" or "-- misses RULE" must hold too.
func TestGolden(t *testing.T) {
	files, err := filepath.Glob("testdata/*.golden")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			var paragraphs []string
			for paragraph := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
				statement, want, _ := strings.Cut(paragraph, "\n----\n")
				got, fired, err := explain(t, statement)
				got = strings.TrimSpace(got)
				assert.Equal(t, filepath.Base(file) == "errors.golden", err != nil, "%s\n%s", statement, got)
				if words := strings.Fields(statement); words[1] == "fires" || words[1] == "misses" {
					assert.Equal(t, words[1] == "fires", slices.Contains(fired, strings.TrimSuffix(words[2], ":")), statement)
				}
				if paragraphs = append(paragraphs, statement+"\n----\n"+got); !*update {
					assert.Equal(t, want, got, statement)
				}
			}
			if *update {
				require.NoError(t, os.WriteFile(file, []byte(strings.Join(paragraphs, "\n\n")+"\n"), 0o644))
			}
		})
	}
}

func TestPlansGrowLinearlyWithSubqueries(t *testing.T) {
	query := "SELECT id" + strings.Repeat(", (SELECT COUNT(*) FROM visits v WHERE v.buyer < o.buyer)", 40) + " FROM orders o"
	graph, err := Query(newEnv(t), parse(t, query)[0].(*ast.Query), changelog.Retract)
	require.NoError(t, err)
	assert.Less(t, len(graph), 200)
}

func TestAPlanThatKeepsDoublingIsRefused(t *testing.T) {
	query := "SELECT 1 FROM orders o" + strings.Repeat(", LATERAL (SELECT page FROM visits v WHERE v.buyer < o.buyer LIMIT 1)", 40)
	_, err := Query(newEnv(t), parse(t, query)[0].(*ast.Query), changelog.Retract)
	assert.ErrorIs(t, err, diag.ErrLimit)
}
