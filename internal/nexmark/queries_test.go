package nexmark

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
)

func TestTimedQueriesAreThoseWithRecordedAnswers(t *testing.T) {
	cases, err := os.ReadFile("../../testdata/cases/nexmark.cases")
	require.NoError(t, err)
	queries, err := Queries()
	require.NoError(t, err)
	require.Len(t, queries, 22)
	for _, q := range queries {
		if q.Name == "q10" || q.Name == "q12" { // one writes files, and the other reads the clock
			continue
		}
		_, query, _ := strings.Cut(q.job, "INSERT INTO sink\n")
		assert.Contains(t, string(cases), "=== case "+q.Name+" final\n"+query+"----\n")
	}
}

func TestEveryScriptRuns(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, Write(".", 500))
	queries, err := Queries()
	require.NoError(t, err)
	for _, q := range queries {
		engine, err := freshet.Open()
		require.NoError(t, err)
		assert.NoError(t, engine.Exec(t.Context(), q.Script("filesystem")), q.Name)
		require.NoError(t, engine.Close())
	}
	assert.DirExists(t, Scratch)
}
