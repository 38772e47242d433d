package state

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/vec"
)

// The widths lie around the bytes and the first word of the bitmap of NULLs.
func TestARowIsEncodedAlikeInAnyMemoryAndAtAnyWidth(t *testing.T) {
	const count = 20
	random := rand.New(rand.NewPCG(1, 2))
	for _, width := range []int{1, 7, 8, 9, 64, 70} {
		layouts, columns := make([]vec.Layout, width), make([]*vec.Vector, width)
		for i := range columns {
			layouts[i] = vec.Layout(random.IntN(4))
			columns[i] = &vec.Vector{Layout: layouts[i]}
			nullable := random.IntN(3) == 0
			for row := range count {
				n := random.Int64()
				columns[i].Append([]vec.Value{
					vec.Int: vec.IntValue(n), vec.Float: vec.FloatValue(float64(n)), vec.Wide: vec.WideValue(decimal.Int128{Hi: 1, Lo: uint64(n)}),
					vec.String: vec.StringValue(strings.Repeat(fmt.Sprint(n), row%3)),
				}[layouts[i]])
				if nullable && row%7 == 3 {
					columns[i].Nulls = append(make([]bool, row), true)
				}
			}
		}
		codec, store, stored := NewCodec(layouts), NewRows(), make([]string, count)
		for row := range stored {
			stored[row] = store.Get(store.AddEncoded(0, codec, columns, row))
			codec.buffer = []byte(strings.Repeat("\xff", 2*len(stored[row])))
			require.Equal(t, stored[row], codec.EncodeRow(columns, row))
		}
		require.Equal(t, stored, codec.Encode(columns, count))
		for i, decoded := range codec.Decode(stored) {
			for row := range count {
				require.Equal(t, columns[i].Get(row), decoded.Get(row), "width %d, column %d, row %d", width, i, row)
			}
		}
	}
}
