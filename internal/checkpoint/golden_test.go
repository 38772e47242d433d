package checkpoint

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/storage"
)

// The files are a promise: never write them again.
func TestVersion1StillOpens(t *testing.T) {
	path := t.TempDir()
	require.NoError(t, os.CopyFS(path, os.DirFS("testdata/version1")))
	s := open(t, storage.Dir(path), Options{})
	assert.Equal(t, "pq4ybtageznporeq", s.ID())
	assert.Equal(t, int64(7), s.Counter())
	assert.Equal(t, []Owner{owner("j", "op"), {
		Name: Name{Table, "t"}, Version: 5, Inputs: map[string]int64{"u": 6}, Ended: true, Rules: []string{"r"},
		Sources:   []Source{{Table: "s", Position: "p", Finished: true}},
		Positions: map[string]string{"w": "\xff"},
		Operators: []Operator{{Shape: saved.Shape{ID: "x"}, Watermark: 8, Finished: true}},
	}}, s.Owners())
	assert.Equal(t, model{"j/op": {"|c=1", "|a=2"}, "t/x": {"group|item="}}, dump(t, s))
}
