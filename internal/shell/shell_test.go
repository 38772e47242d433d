package shell_test

import (
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/datagen"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/screen"
	"github.com/freshet-sql/freshet/internal/shell"
	"github.com/freshet-sql/freshet/timeattr"
)

// person types lines and reads the screen. A line with a tab only asks for completions there, and "^C" is that key.
type person struct {
	lines, prompts, recalled []string
	offered                  map[string][]string
	screen                   strings.Builder
	// stopAt is text on whose appearance they press Ctrl-C.
	stopAt    string
	interrupt context.CancelFunc
}

func (p *person) ReadLine(_ context.Context, prompt string, complete shell.Completer) (string, error) {
	if p.prompts = append(p.prompts, strings.TrimSpace(prompt)); len(p.lines) == 0 {
		return "", io.EOF
	}
	line := p.lines[0]
	p.lines = p.lines[1:]
	if before, after, ok := strings.Cut(line, "\t"); ok {
		head, candidates := complete(before, after)
		for _, candidate := range candidates {
			p.offered[line] = append(p.offered[line], head+candidate)
		}
	} else if line != "^C" {
		return line, nil
	}
	return "", shell.ErrCancelled
}

func (p *person) Remember(entry string) { p.recalled = append(p.recalled, entry) }

func (p *person) Write(text []byte) (int, error) {
	if p.stopAt != "" && strings.Contains(string(text), p.stopAt) {
		p.interrupt()
	}
	return p.screen.Write(text)
}

func (p *person) sit(t *testing.T, history string, lines ...string) string {
	t.Helper()
	e, err := engine.New(engine.Config{
		Connectors: []connectors.Connector{datagen.Connector()}, Clock: timeattr.SystemClock{}, Logger: slog.New(slog.DiscardHandler), Unfed: true,
	})
	require.NoError(t, err)
	defer e.Close()
	p.lines, p.offered = lines, map[string][]string{}
	require.NoError(t, (&shell.Shell{
		Engine: e, Editor: p, Terminal: screen.NewTerminal(p, func() (int, int) { return 80, 24 }), HistoryFile: history, Ended: func(*engine.Job) {},
		Interruptible: func(ctx context.Context) (context.Context, context.CancelFunc) {
			ctx, p.interrupt = context.WithCancel(ctx)
			return ctx, p.interrupt
		},
	}).Run(t.Context()))
	return p.screen.String()
}

func TestStatementEndsOnlyAtItsOwnSemicolon(t *testing.T) {
	var p person
	shown := p.sit(t, "", "SELECT 'a;", "''b' -- it's;", "/* ;", "*/ AS `c;", "`; -- done", "SELECT", "^C",
		"BEGIN STATEMENT SET;", "INSERT INTO t SELECT CASE WHEN a THEN 1 END;", "END;", "quit", "SELECT 99;")
	assert.Equal(t, strings.Fields("freshet> '> ...> /*> `> freshet> ...> freshet> ...> ...> freshet>"), p.prompts)
	assert.Contains(t, shown, `| a;\n'b |`)
	assert.Contains(t, shown, "error: line 2")
}

func TestResultIsATableOrAChangelog(t *testing.T) {
	const from = " FROM (VALUES ('a'), ('b'), ('b')) t (k)"
	shown := new(person).sit(t, "", "SELECT k, COUNT(*)"+from+" GROUP BY k ORDER BY COUNT(*) DESC LIMIT 5;",
		"SELECT k"+from+" ORDER BY k DESC;", `\changelog`, "SELECT COUNT(*) AS n"+from+";")
	assert.Contains(t, shown, "| b |      2 |\n| a |      1 |\n+---+--------+\n2 rows\n")
	assert.Contains(t, shown, "| b |\n| b |\n| a |\n")
	assert.Contains(t, shown, "| -U | 2 |\n| +U | 3 |\n")
}

func TestInterruptStopsTheQueryAndNotTheShell(t *testing.T) {
	for _, query := range []string{"SELECT n AS endless FROM t;", "SELECT COUNT(*) AS endless FROM t;"} {
		shown := (&person{stopAt: "endless"}).sit(t, "",
			"CREATE TABLE t (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '100');", query+" SELECT 'skipped';", "SELECT 'next';")
		assert.Regexp(t, `(?s)Stopped\..*next`, shown)
		assert.NotContains(t, shown, "skipped")
		assert.NotContains(t, shown, "error")
	}
}

func TestCheckpointsAreRefused(t *testing.T) {
	assert.Contains(t, new(person).sit(t, "", "SET 'execution.checkpointing.dir' = 'x';"), "use them with freshet run")
}

func TestHistoryIsPrivateAndHoldsNoSecret(t *testing.T) {
	file := filepath.Join(t.TempDir(), "history")
	require.NoError(t, os.WriteFile(file, []byte("SELECT 0;\n"), 0o644))
	new(person).sit(t, file, "SELECT -- why", "  'a  b';",
		"CREATE TABLE a (n INT) WITH (", "'password' =", "'hunter2');",
		"CREATE TABEL b WITH ('path' = 'file:///a', 'url' = 'jdbc:mysql://me:hunter2@db/x');",
		"SELECT * FROM c /*+ OPTIONS('properties.sasl.jaas.config' = 'hunter2') */;",
		"SET 's3.secret-key' = 'hunter2';")
	var next person
	next.sit(t, file)
	assert.Equal(t, []string{"SELECT 0;", "SELECT 'a  b';"}, next.recalled)
	if info, err := os.Stat(file); assert.NoError(t, err) && runtime.GOOS != "windows" {
		assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	}
}

func TestCompletion(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("sales.csv", []byte("zone,n\na,1\n"), 0o600))
	want := map[string][]string{
		"sel\t":                        {"select"},
		"SELECT 1 WHER\t":              {"SELECT 1 WHERE"},
		"SELECT * FROM o\t":            {"SELECT * FROM orders"},
		"SELECT o.\t FROM orders o":    {"SELECT o.`from`", "SELECT o.qty", "SELECT o.`unit price`"},
		"SELECT qt\t FROM orders":      {"SELECT qty"},
		"SELECT JSON_VAL\t":            {"SELECT JSON_VALUE"},
		"SET 'table.local\t":           {"SET 'table.local-time-zone'"},
		"DESCRIBE 'sa\t":               {"DESCRIBE 'sales.csv'"},
		"SELECT zo\t FROM 'sales.csv'": {"SELECT zone"},
		"\\ch\t":                       {`\changelog`},
		"SELECT 'sel\t":                nil,
	}
	lines := []string{"CREATE TABLE orders (qty INT, `unit price` INT, `from` INT); CREATE TABLE items (qtr INT);"}
	for line := range want {
		lines = append(lines, line)
	}
	var p person
	p.sit(t, "", lines...)
	for line, offers := range want {
		assert.Equal(t, offers, p.offered[line], line)
	}
}

func TestEngineReadsNoFileUnlessItsHostAllowsIt(t *testing.T) {
	assert.Contains(t, new(person).sit(t, "", "SELECT * FROM 'shell.go';"), "only the freshet command reads a file by its path")
}
