package accumulate

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/gofunc"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// diary adds to its result each time that it is asked for it.
type diary struct{ words []string }

func (d *diary) Add(word string) { d.words = append(d.words, word) }
func (d *diary) Retract(string)  { d.words = d.words[1:] }
func (d *diary) Result() string  { d.Add("."); return strings.Join(d.words, "") }

type lockedDiary struct{ held diary }

func (d *lockedDiary) Add(word string)              { d.held.Add(word) }
func (d *lockedDiary) Result() string               { return d.held.Result() }
func (*lockedDiary) MarshalBinary() ([]byte, error) { return nil, errors.New("it is locked") }
func (*lockedDiary) UnmarshalBinary([]byte) error   { panic("no key") }

func newForeignSet[A any](t *testing.T) (*Set, *state.Journal) {
	t.Helper()
	var ids plan.IDs
	column := ids.New("x", types.String)
	f, err := gofunc.NewAggregate[A]("diary", gofunc.Options{})
	require.NoError(t, err)
	call := plan.AggregateCall{Name: "DIARY", Args: []expr.Expr{column}, Output: ids.New("y", f.Type())}
	call.Go, err = f.Call(call.Args)
	require.NoError(t, err)
	program, err := Compile([]plan.AggregateCall{call}, []*expr.Column{column}, &expr.Env{Lifetime: t.Context()}, f.Retracts())
	require.NoError(t, err)
	set, journal := newTestSet(program), state.NewJournal(nil)
	set.Track(journal, nil)
	return set, journal
}

func TestAGoAccumulatorIsRestoredWithTheResultThatItShowed(t *testing.T) {
	s := subject{T: t, arg: types.String}
	set, _ := newForeignSet[diary](t)
	s.update(set, 0, 1, vec.StringValue("a"))

	restored, journal := newForeignSet[diary](t)
	r := saved.NewReader(set.AppendCells(set.AppendCells(nil, 0), 1))
	restored.ReadCells(&r, 2)
	restored.ReadCells(&r, 0)
	require.NoError(t, errors.Join(r.Err(), journal.Save(&saved.Delta{})))
	assert.Equal(t, vec.Null, s.value(restored, 0))
	assert.Equal(t, "a.", s.value(restored, 2).Text())
	s.update(restored, 2, 1, vec.StringValue("b"))
	assert.Equal(t, "a.b.", s.value(restored, 2).Text())
	s.update(restored, 2, -1, vec.StringValue("a"), vec.StringValue("b"))
	assert.Equal(t, vec.Null, s.value(restored, 2))
}

func TestAGoAccumulatorThatFailsToMarshalFailsTheCheckpoint(t *testing.T) {
	set, journal := newForeignSet[lockedDiary](t)
	subject{T: t, arg: types.String}.update(set, 0, 1, vec.StringValue("a"))
	cells := set.AppendCells(nil, 0)
	require.ErrorContains(t, journal.Save(&saved.Delta{}), "the function diary: saving accumulate.lockedDiary: it is locked")

	cells, start := saved.BeginPart(cells[:0])
	cells = append(saved.AppendValue(saved.AppendBool(saved.AppendInt(cells, 1), false), vec.Null), 0)
	r := saved.NewReader(saved.EndPart(cells, start))
	restored, journal := newForeignSet[lockedDiary](t)
	restored.ReadCells(&r, 0)
	require.ErrorContains(t, journal.Save(&saved.Delta{}), "the function diary: panic: no key")
}

func TestGoAccumulatorsCountTheirBytes(t *testing.T) {
	set, _ := newForeignSet[diary](t)
	empty, page := set.Bytes(), vec.StringValue(strings.Repeat("x", 1000))
	batch := &vec.Batch{Len: 1, Columns: []*vec.Vector{{Layout: vec.String, Strings: []string{page.Text()}}}}
	for range 200 {
		require.NoError(t, set.Update(batch, []int32{0}, []int32{1}, nil))
	}
	assert.InEpsilon(t, 200_000, set.Bytes()-empty, 0.1)
	set.Clear(0)
	assert.Equal(t, empty, set.Bytes())
}
