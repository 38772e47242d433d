package join

import (
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// joinKeys numbers the keys of both inputs in one table.
type joinKeys struct {
	*state.Keys
	keys      []plan.JoinKey
	positions [2][]int
	// doubtful lists keys that may have no rows any more. They go when the batch is done,
	// since until then other rows of it may hold their numbers.
	doubtful []int32
}

func newJoinKeys(node *plan.Join) *joinKeys {
	k := &joinKeys{Keys: state.NewKeys(op.Layouts(node.KeyColumns(0))), keys: node.Keys}
	for input, child := range node.Inputs() {
		k.positions[input] = expr.Positions(child.Columns(), node.KeyColumns(input))
	}
	return k
}

// identify returns the number of each row's key, or None if the row can have no partner:
// its key holds a NULL, or is unknown and add is false.
func (k *joinKeys) identify(input int, batch *vec.Batch, add bool) []int32 {
	columns := batch.Pick(k.positions[input])
	if !add {
		// A key with a NULL that matters stays in the table only where the join checks for one.
		return k.Find(columns, batch.Len)
	}
	ids := k.Add(columns, batch.Len)
	for i, column := range columns {
		for row, null := range column.Nulls {
			if null && !k.keys[i].NullSafe && ids[row] != state.None {
				k.doubtful, ids[row] = append(k.doubtful, ids[row]), state.None
			}
		}
	}
	return ids
}

// isMatchless reports whether a key holds a NULL that equals nothing.
func (k *joinKeys) isMatchless(key int32) bool {
	for i := range k.keys {
		if !k.keys[i].NullSafe && k.Column(i).Get(key).IsNull() {
			return true
		}
	}
	return false
}

// sweep deletes the doubtful keys that are unused.
func (k *joinKeys) sweep(used func(key int32) bool) {
	for _, key := range k.doubtful {
		if !used(key) {
			k.Delete(key)
		}
	}
	k.doubtful = k.doubtful[:0]
}

func newCodecs(node *plan.Join) [2]*state.Codec {
	return [2]*state.Codec{state.NewCodec(op.Layouts(node.Left.Columns())), state.NewCodec(op.Layouts(node.Right.Columns()))}
}
