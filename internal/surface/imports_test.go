package surface

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// reach returns every package that one depends on, each with the chain of imports that leads there.
func reach(folders map[string]folder, from string) map[string]string {
	chains := map[string]string{from: from}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		for _, imported := range folders[queue[0]].imports() {
			if chains[imported] == "" {
				chains[imported], queue = chains[queue[0]]+" -> "+imported, append(queue, imported)
			}
		}
	}
	return chains
}

func TestImportsPointOneWay(t *testing.T) {
	var (
		syntax  = []string{"sql", "internal/ast"}
		plans   = []string{"planner", "internal/plan", "internal/catalog", "internal/expr", "internal/function"}
		running = []string{"operators", "internal/dataflow", "internal/engine"}
		anySQL  = slices.Concat(syntax, plans, running)
	)
	folders := loadFolders(t)
	for _, name := range anySQL {
		require.Contains(t, folders, name)
	}
	for tree, unknown := range map[string][]string{
		"sql":               slices.Concat(plans, running),
		"planner":           running,
		"operators":         append([]string{"planner", "internal/engine"}, syntax...),
		"internal/dataflow": slices.Concat(syntax[:1], []string{"planner", "operators", "internal/engine"}),
		"state":             anySQL,
		"internal/state":    anySQL,
		"timeattr":          anySQL,
		"changelog":         anySQL,
		"storage":           anySQL,
	} {
		require.Contains(t, folders, tree)
		for name := range folders {
			if !within(name, tree) {
				continue
			}
			for reached, chain := range reach(folders, name) {
				assert.False(t, within(reached, unknown...) || within(reached, "connectors"), chain)
			}
		}
	}
}

// A program that embeds freshet links a client of Kafka, a database or S3 only by importing its package.
func TestRootNeedsFewModules(t *testing.T) {
	folders := loadFolders(t)
	chains := reach(folders, ".")
	require.Contains(t, chains, "github.com/google/btree")
	for reached, chain := range chains {
		if host, _, _ := strings.Cut(reached, "/"); reached != "." && strings.Contains(host, ".") {
			assert.True(t, within(reached, "github.com/pingcap/tidb/pkg/parser", "github.com/google/btree", "golang.org/x"), chain)
		}
	}
}
