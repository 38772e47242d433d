package sql_test

import (
	"errors"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/sql"
)

func firstSelect(t *testing.T, script string) *ast.Select {
	t.Helper()
	parsed, err := sql.Parse(diag.NewScript(script))
	require.NoError(t, err)
	return parsed.Statements[0].(*ast.Query).Body.(*ast.Select)
}

func TestNodesPointAtTheirText(t *testing.T) {
	const script = "SELECT a.b || f(-1), x NOT IN (?) AS y FROM db.t LEFT JOIN u ON CASE WHEN p THEN q END"
	s := firstSelect(t, script)
	concat, join := s.Items[0].Expr.(*ast.Call), s.From.(*ast.Join)
	for want, node := range map[string]ast.Node{
		"SELECT": s, "||": concat, "a.b": concat.Args[0], "f(": concat.Args[1], "-1": concat.Args[1].(*ast.Call).Args[0],
		"NOT IN": s.Items[1].Expr, "y FROM": s.Items[1].Alias, "LEFT": join, "db.t": join.Left, "CASE": join.On,
	} {
		assert.Equal(t, strings.Index(script, want), node.Position().Offset, want)
	}
}

func TestParamsAreNumberedThroughTheScript(t *testing.T) {
	parsed, err := sql.Parse(diag.NewScript("SELECT ?, '?' FROM t MATCH_RECOGNIZE (PATTERN (A? B) DEFINE A AS ?); TABLE t LIMIT ? -- ?"))
	require.NoError(t, err)
	assert.Equal(t, []string{"?0", "?1", "?2"}, regexp.MustCompile(`\?\d+`).FindAllString(dump(parsed.Statements[0])+dump(parsed.Statements[1]), -1))
}

func TestScriptWithoutStatements(t *testing.T) {
	for _, script := range []string{"", " \n", "-- note", "\uFEFF;/**/;"} {
		parsed, err := sql.Parse(diag.NewScript(script))
		require.NoError(t, err)
		assert.Empty(t, parsed.Statements)
	}
}

func TestErrorPlaceAndClass(t *testing.T) {
	for _, c := range []struct {
		script       string
		class        error
		line, column int
	}{
		{"\uFEFFSELECT 1 +* 2", diag.ErrSyntax, 1, 11},
		{"SELECT 1; -- one\r\nSELECT 'ä',\r\n\t'ö' )\r\n", diag.ErrSyntax, 3, 6},
		{"SELECT 1;\nSELECT\n  CASE WHEN a\n  THEN b THEN c END", diag.ErrSyntax, 4, 10},
		{"SELECT , 'never closed", diag.ErrSyntax, 1, 8},
		{"SELECT 'a\xff'", diag.ErrSyntax, 1, 8},
		{"SELECT a\xff", diag.ErrSyntax, 1, 9},
		{"SELECT 1;\n  ALTER VIEW v RENAME TO w", diag.ErrInvalid, 2, 3},
	} {
		_, err := sql.Parse(diag.NewScript(c.script))
		require.ErrorIs(t, err, c.class, c.script)
		placed, ok := errors.AsType[*diag.Error](err)
		require.True(t, ok, c.script)
		assert.Equal(t, [2]int{c.line, c.column}, [2]int{placed.Line, placed.Column}, c.script)
	}
}

func TestLongChainsStayFlat(t *testing.T) {
	const n = 30_000
	for script, args := range map[string]int{
		"SELECT a = 1" + strings.Repeat(" OR a = 1", n):                             n + 1,
		"SELECT a IN (1" + strings.Repeat(", 1", n) + ")":                           n + 2,
		"SELECT " + strings.Repeat("(", 900) + "a" + strings.Repeat(" AND a)", 900): 901,
	} {
		assert.Len(t, firstSelect(t, script).Items[0].Expr.(*ast.Call).Args, args)
	}
}

func TestLimits(t *testing.T) {
	nested := func(before, opener, middle, closer string) func(int) string {
		return func(n int) string { return before + strings.Repeat(opener, n) + middle + strings.Repeat(closer, n) }
	}
	for name, c := range map[string]struct {
		script         func(n int) string
		within, beyond int
	}{
		"bytes":         {nested("", " ", "", ""), 16 << 20, 16<<20 + 1},
		"tokens":        {nested("", ";", "", ""), 1_000_000, 1_000_001},
		"parentheses":   {nested("SELECT ", "(", "1", ")"), 1000, 1001},
		"calls":         {nested("SELECT ", "f(", "1", ")"), 1000, 1001},
		"subscripts":    {nested("SELECT ", "a[", "1", "]"), 1000, 1001},
		"CASE":          {nested("SELECT ", "CASE WHEN a THEN ", "1", " END"), 1000, 1001},
		"inner NOT":     {nested("SELECT ", "a = NOT ", "b", ""), 1000, 1001},
		"subqueries":    {nested("", "SELECT * FROM (", "TABLE t", ")"), 1000, 1001},
		"types":         {func(n int) string { return nested("SELECT CAST(a AS ", "ARRAY<", "INT", ">")(n) + ")" }, 999, 1000},
		"type suffixes": {nested("CREATE TABLE t (a INT", " ARRAY", ")", ""), 999, 1000},
		"sum":           {nested("SELECT ", "a + ", "a", ""), 9990, 10_000},
		"signs":         {nested("SELECT ", "- ", "a", ""), 9990, 10_000},
		"unions":        {nested("", "TABLE t UNION ", "TABLE t", ""), 9990, 10_001},
		"joins":         {nested("SELECT * FROM ", "t, ", "t", ""), 9990, 10_000},
		"CASE operands": {nested("SELECT ", "CASE ", "a", " WHEN 1 THEN 2 WHEN 3 THEN 4 END"), 10, 30},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := sql.Parse(diag.NewScript(c.script(c.within)))
			require.NoError(t, err)
			_, err = sql.Parse(diag.NewScript(c.script(c.beyond)))
			assert.ErrorIs(t, err, diag.ErrLimit)
		})
	}
}

// FuzzParse checks that any text gives a tree without holes, or a classified error with a place.
func FuzzParse(f *testing.F) {
	for _, file := range goldenFiles(f) {
		for _, c := range goldenCases(f, file) {
			f.Add(c.script)
		}
	}
	f.Fuzz(func(t *testing.T, script string) {
		parsed, err := sql.Parse(diag.NewScript(script))
		if err == nil {
			requireComplete(t, reflect.ValueOf(parsed.Statements), "Statements")
			return
		}
		_, placed := errors.AsType[*diag.Error](err)
		require.True(t, placed, err)
		require.True(t, errors.Is(err, diag.ErrSyntax) || errors.Is(err, diag.ErrInvalid) || errors.Is(err, diag.ErrLimit), err)
		require.NotContains(t, strings.SplitN(err.Error(), "\n", 2)[0], ": this construct is out of place")
	})
}

// requireComplete fails if a node has no place or lacks a part that is not optional.
func requireComplete(t *testing.T, v reflect.Value, name string) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		if !v.IsNil() {
			requireComplete(t, v.Elem(), name)
		}
		switch name {
		case "item", "Expr", "Query", "Body", "Left", "Right", "Row", "Input", "Statement", "Window":
			require.False(t, v.IsNil(), name)
		}
	case reflect.Slice:
		for _, item := range v.Seq2() {
			requireComplete(t, item, "item")
		}
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[ast.Ident]() && v.IsZero() {
			return
		}
		for field, value := range v.Fields() {
			if field.Type == reflect.TypeFor[diag.Pos]() {
				require.NotZero(t, value.Interface(), name)
			} else if field.IsExported() {
				requireComplete(t, value, field.Name)
			}
		}
	}
}

func BenchmarkParse(b *testing.B) {
	const script = `SELECT state, window_start, COUNT(*) AS n, AVG(delay) FILTER (WHERE delay > 0) AS late
		FROM TUMBLE(TABLE flights, DESCRIPTOR(departed), INTERVAL '1' HOUR) f JOIN airports a ON f.origin = a.code
		WHERE carrier IN ('AA', 'UA') AND NOT cancelled GROUP BY state, window_start, window_end`
	b.ReportAllocs()
	for b.Loop() {
		if _, err := sql.Parse(diag.NewScript(script)); err != nil {
			b.Fatal(err)
		}
	}
}
