package check_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/blackhole"
	"github.com/freshet-sql/freshet/connectors/datagen"
	"github.com/freshet-sql/freshet/connectors/filesystem"
	"github.com/freshet-sql/freshet/connectors/jdbc"
	"github.com/freshet-sql/freshet/connectors/jdbc/sqlite"
	"github.com/freshet-sql/freshet/connectors/kafka"
	"github.com/freshet-sql/freshet/connectors/parquet"
	"github.com/freshet-sql/freshet/connectors/printer"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/flink/check"
	"github.com/freshet-sql/freshet/sql"
)

func allCases() []testCase {
	return slices.Concat(statementCases(), queryCases(), settingCases(), tableCases())
}

// newFolder makes the DIR of the cases, and checks in the end that nothing has been written there.
func newFolder(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "plain.csv"), []byte("1,id\n2,name\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "headed.csv"), []byte("id,name\n1,a\n"), 0o600))
	t.Cleanup(func() {
		files, err := os.ReadDir(folder)
		require.NoError(t, err)
		assert.Len(t, files, 2)
	})
	return filepath.ToSlash(folder)
}

// parse returns the script of a case, and the line and column of its mark.
func parse(t *testing.T, text, folder string) (script *ast.Script, line, column int) {
	t.Helper()
	text = strings.NewReplacer("DIR", folder, "OUT", "CREATE TABLE sink WITH ('connector' = 'blackhole') AS").Replace(setup + text)
	before, after, _ := strings.Cut(text, "^")
	script, err := sql.Parse(diag.NewScript(before + after))
	require.NoError(t, err)
	return script, strings.Count(before, "\n") + 1, len(before) - strings.LastIndexByte(before, '\n')
}

func findings(t *testing.T, script *ast.Script, config check.Config) []check.Finding {
	t.Helper()
	config.Connectors = []connectors.Connector{
		blackhole.Connector(), datagen.Connector(), printer.Connector(), filesystem.Connector(parquet.Format()),
		kafka.Connector(), kafka.UpsertConnector(), jdbc.Connector(sqlite.Driver()),
	}
	found, err := check.Script(t.Context(), script, config)
	require.NoError(t, err)
	return found
}

func TestFindings(t *testing.T) {
	folder := newFolder(t)
	for _, c := range allCases() {
		script, line, column := parse(t, c.sql, folder)
		found := findings(t, script, check.Config{Factories: []string{"KafkaDynamicTableFactory", "JdbcDynamicTableFactory"}})
		if c.want == "" {
			assert.Empty(t, found, c.sql)
		} else if assert.Len(t, found, 1, c.sql) {
			severity, words, _ := strings.Cut(c.want, " ")
			assert.Equal(t, severity == "error", found[0].Blocks, c.sql)
			assert.Contains(t, found[0].String(), words, c.sql)
			assert.Equal(t, [2]int{line, column}, [2]int{found[0].Line, found[0].Column}, c.sql)
		}
	}
}

func TestWhatCannotBeKnownOnlyWarns(t *testing.T) {
	script, _, _ := parse(t, hinted("'format' = 'parquet'"), newFolder(t))
	found := findings(t, script, check.Config{Remote: true})
	require.Len(t, found, 2)
	assert.Regexp(t, "^warning.*each machine", found[0].String())
	assert.Regexp(t, "^warning.*no jar", found[1].String())
}

func TestManyWarningsHideNoError(t *testing.T) {
	script, _, _ := parse(t, strings.Repeat("SHOW TABLES;\n", 500)+"DROP JOB 'x'", newFolder(t))
	found := findings(t, script, check.Config{})
	require.Len(t, found, 101)
	assert.True(t, found[100].Blocks)
}
