package sql_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/sql"
)

func TestShownTextHasNoPlaceForAPassword(t *testing.T) {
	for script, want := range map[string][]string{
		"SELECT 1;; SELECT  'a''b' ;":                                     {"SELECT 1", "SELECT 'a''b'"},
		"SELECT a -- 'password' = 'x'\n  /* y\n z */ FROM t /* x */ AS u": {"SELECT a\n FROM t AS u"},
		"CREATE TABLE t with('url' = 'x:)') AS SELECT (1)":                {"CREATE TABLE t with(...) AS SELECT (1)"},
		"WITH q (a) AS (SELECT 1) SELECT 'WITH (' FROM q":                 {"WITH q (a) AS (SELECT 1) SELECT 'WITH (' FROM q"},
		"INSERT INTO t /*+ OPTIONS('password' = 'x') */ (a) SELECT f(a) FROM u /*+ option(password = x) */": {
			"INSERT INTO t /*+ OPTIONS(...) */ (a) SELECT f(a) FROM u /*+ option(...) */",
		},
		"SELECT /*+ STATE_TTL('t' = '1h'), OPTIONS('a' = 'x') */ a FROM t": {"SELECT /*+ STATE_TTL('t' = '1h'), OPTIONS(...) */ a FROM t"},
		"BEGIN STATEMENT SET; INSERT INTO t SELECT ?; END":                 {"BEGIN STATEMENT SET; INSERT INTO t SELECT ?; END"},
	} {
		parsed, err := sql.Parse(diag.NewScript(script))
		require.NoError(t, err, script)
		assert.Equal(t, want, parsed.Shown)
	}
}

func TestShownTextIsCutShort(t *testing.T) {
	for _, long := range []string{"'" + strings.Repeat("€", 20_000) + "'", strings.Repeat("10, ", 6000) + "1"} {
		parsed, err := sql.Parse(diag.NewScript("SELECT " + long))
		require.NoError(t, err)
		shown := parsed.Shown[0]
		assert.InDelta(t, 16<<10, len(shown), 4)
		assert.True(t, utf8.ValidString(shown))
		assert.True(t, strings.HasSuffix(shown, " ..."))
	}
}
