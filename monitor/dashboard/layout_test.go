package dashboard

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestArrange(t *testing.T) {
	for name, test := range map[string]struct {
		inputs [][]int
		want   layout
	}{
		"a short branch starts low, on its own side": {
			[][]int{{}, {}, {1}, {2, 0}},
			layout{Rows: [][]int{{1}, {2, 0}, {3}}, Edges: [][]int{{2, 3}, {1, 2}, {0, 3}}},
		},
		"a long edge gets a gap in each row": {
			[][]int{{}, {0}, {1}, {0, 2}},
			layout{Rows: [][]int{{0}, {4, 1}, {5, 2}, {3}}, Edges: [][]int{{0, 4, 5, 3}, {2, 3}, {1, 2}, {0, 1}}},
		},
		"a self join and two sinks": {
			[][]int{{}, {0, 0}, {1}, {1}},
			layout{Rows: [][]int{{0}, {1}, {2, 3}}, Edges: [][]int{{1, 2}, {0, 1}, {0, 1}, {1, 3}}},
		},
	} {
		assert.Equal(t, test.want, arrange(test.inputs), name)
	}
}
