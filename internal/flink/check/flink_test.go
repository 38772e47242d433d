//go:build integration && unix

package check_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/testserver"
)

func TestFlinksPlannerAgrees(t *testing.T) {
	flink, err := testserver.Flink()
	require.NoError(t, err)
	javaHome, err := testserver.JavaHome()
	require.NoError(t, err)
	t.Setenv("JAVA_HOME", javaHome)
	// This is all that a JRE has, and no compiler.
	t.Setenv("JDK_JAVA_OPTIONS", "-Xmx512m --limit-modules java.se,jdk.unsupported,jdk.management")
	launcher, err := flink.Start(t.Context())
	require.NoError(t, err)
	defer launcher.Close()

	folder := newFolder(t)
	for _, c := range allCases() {
		if c.flink == notAsked {
			continue
		}
		script, _, _ := parse(t, c.sql, folder)
		if err := launcher.Plan(t.Context(), script); c.flink == accepts {
			assert.NoError(t, err, c.sql)
		} else {
			assert.ErrorContains(t, err, "Flink refuses", c.sql)
		}
	}

	script, line, _ := parse(t, `BEGIN STATEMENT SET; INSERT INTO u VALUES (1, 'a');
		^INSERT INTO u SELECT TIMESTAMPDIFF(DAY, ts, l), s FROM t; END`, folder)
	assert.ErrorContains(t, launcher.Plan(t.Context(), script), fmt.Sprintf("line %d, column 3: Flink refuses", line), "of a set, the INSERT is named")
}
