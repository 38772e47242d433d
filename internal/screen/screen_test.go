package screen_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/screen"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

func TestTerminalEscapesCommandsWhereverWritesAreCut(t *testing.T) {
	const text = "é\x1b[2J\u009b\x9b\r\u202e日\tx\n"
	for cut := range len(text) {
		var out strings.Builder
		terminal := screen.NewTerminal(&out, nil)
		_, _ = fmt.Fprint(terminal, text[:cut])
		_, _ = fmt.Fprint(terminal, text[cut:])
		assert.Equal(t, `é\x1b[2J\u009b\x9b\r\u202e日`+"\tx\n", out.String())
	}
}

func TestProgressStaysBelowTheTextAndIsErased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		terminal := screen.NewTerminal(&out, func() (int, int) { return 64, 24 })
		stop := terminal.Animate(2*time.Second, screen.NewProgress(func() []dataflow.Stats {
			return []dataflow.Stats{{RowsOut: 12_000, Watermark: 60e6}, {Inputs: []string{"scan"}, RowsOut: 5, StateBytes: 2048, Watermark: dataflow.BeforeAll}}
		}).Footer)
		time.Sleep(2 * time.Second) // of the bubble's clock
		synctest.Wait()
		_, _ = fmt.Fprintln(terminal, "row")
		stop()
		assert.Equal(t, "\r2s | 12,000 rows read | 6,000/s | watermark 1970-01-01 00:01:0…\x1b[K\n\x1b[J"+"\r\x1b[1A\x1b[Jrow\n", out.String())
	})
}

func TestFrameShowsTheFirstRowsAndNoHalfUpdate(t *testing.T) {
	table := screen.NewFolded([]changelog.Field{{Name: "n", Type: types.Int}}, time.UTC, []vec.SortKey{{Type: types.Int, Descending: true}})
	write := func(kind changelog.Kind, numbers ...int64) {
		batch := vec.NewBatch([]changelog.Type{types.Int}, len(numbers))
		for _, n := range numbers {
			batch.Columns[0].Append(vec.IntValue(n))
			batch.EndRow(kind)
		}
		table.Write(batch)
	}
	write(changelog.Insert, 1, 2, 3, 4, 10, 5, 10, 6)
	write(changelog.UpdateBefore, 10)
	assert.Equal(t, []string{"+----+", "|  n |", "+----+", "| 10 |", "| 10 |", "+----+", "the first 2 of 8 rows"}, table.Frame(7))
	write(changelog.UpdateAfter, 0)
	write(changelog.Delete, 10)
	assert.Equal(t, []string{"+----+", "|  n |", "+----+", "|  6 |", "|  5 |", "+----+", "the first 2 of 7 rows"}, table.Frame(7))
}

func TestFrameCutsALongText(t *testing.T) {
	table := screen.NewFolded([]changelog.Field{{Name: "s", Type: types.String}}, time.UTC, nil)
	batch := vec.NewBatch([]changelog.Type{types.String}, 1)
	batch.Columns[0].Append(vec.StringValue(strings.Repeat("日", 30)))
	batch.EndRow(changelog.Insert)
	table.Write(batch)
	assert.Contains(t, table.Frame(10), "| "+strings.Repeat("日", 17)+"… |")
}
