package join

import (
	"encoding/binary"
	"slices"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// ledger remembers the partners of each live left row, since the right side may have changed by the time it is retracted.
//
// Where event time is that of the change, as a database's log gives it, a retraction is later than
// its row. So it stands for the latest row, up to its own time, that agrees in all the other columns.
type ledger struct {
	contents op.Keyed
	time     int // the position of the time column, or -1
	// joined and waiting are by content. A joined row holds its partners, each after its length.
	joined, waiting timelines
	codec           *state.Codec // of left rows, if there are checkpoints

	batch    *vec.Batch
	ids      []int32
	encoded  []string
	packed   []byte
	partners []string
}

func newLedger(layout []*expr.Column, time *expr.Column) *ledger {
	l := &ledger{time: -1}
	content := layout
	if time != nil {
		l.time = expr.IndexOf(layout, time)
		content = slices.Delete(slices.Clone(layout), l.time, l.time+1)
	}
	l.contents = op.NewKeyed(layout, content)
	return l
}

// begin names the batch whose rows the next calls are about.
func (l *ledger) begin(batch *vec.Batch) {
	if l.batch, l.ids = batch, l.contents.Of(batch); l.codec != nil {
		l.encoded = l.codec.Encode(batch.Columns, batch.Len)
	}
}

func (l *ledger) end() {
	for _, id := range l.ids {
		if !l.joined.has(id) && !l.waiting.has(id) {
			l.contents.Delete(id)
		}
	}
	l.batch = nil
}

func (l *ledger) timeOf(row int) int64 {
	if l.time < 0 {
		return 0
	}
	return l.batch.Columns[l.time].Ints[row]
}

func (l *ledger) record(row int, partners []string) {
	if l.packed = l.packed[:0]; l.codec != nil {
		l.packed = appendPiece(l.packed, l.encoded[row])
	}
	for _, partner := range partners {
		l.packed = appendPiece(l.packed, partner)
	}
	l.joined.add(l.ids[row], l.timeOf(row), vec.View(l.packed), marks{})
}

func appendPiece(packed []byte, piece string) []byte {
	return append(binary.LittleEndian.AppendUint64(packed, uint64(len(piece))), piece...)
}

func nextPiece(packed string) (piece, rest string) {
	end := 8 + vec.Uint64At(packed, 0)
	return packed[8:end], packed[end:]
}

// withdraw forgets the row that a retraction stands for. It returns the partners, in a slice that the next call reuses.
func (l *ledger) withdraw(row int) (partners []string, ok bool) {
	link := l.joined.asOf(l.ids[row], l.timeOf(row))
	if link == nil {
		return nil, false
	}
	rest := l.joined.remove(link)
	if l.codec != nil {
		_, rest = nextPiece(rest)
	}
	for l.partners = l.partners[:0]; rest != ""; {
		var partner string
		partner, rest = nextPiece(rest)
		l.partners = append(l.partners, partner)
	}
	return l.partners, true
}

// wait notes a row that will be joined later.
func (l *ledger) wait(row int) {
	encoded := ""
	if l.codec != nil {
		encoded = l.encoded[row]
	}
	l.waiting.add(l.ids[row], l.timeOf(row), encoded, marks{kind: l.batch.Kind(row)})
}

// cancel forgets the row that a retraction stands for, if that is still waiting.
func (l *ledger) cancel(row int) bool {
	waiting, joined := l.waiting.asOf(l.ids[row], l.timeOf(row)), l.joined.asOf(l.ids[row], l.timeOf(row))
	if waiting == nil || joined != nil && l.joined.at(*joined).time > l.waiting.at(*waiting).time {
		return false
	}
	l.waiting.remove(waiting)
	return true
}

// resume ends the wait of a row, and reports false if it was cancelled meanwhile.
func (l *ledger) resume(row int) bool {
	waiting := l.waiting.asOf(l.ids[row], l.timeOf(row))
	if waiting == nil || l.waiting.at(*waiting).time != l.timeOf(row) {
		return false
	}
	l.waiting.remove(waiting)
	return true
}

// filter returns the rows of a batch that keep accepts.
func (l *ledger) filter(batch *vec.Batch, keep func(row int) bool) *vec.Batch {
	l.begin(batch)
	defer l.end()
	kept := make([]int32, 0, batch.Len)
	for row := range batch.Len {
		if keep(row) {
			kept = append(kept, int32(row))
		}
	}
	if len(kept) == batch.Len {
		return batch
	}
	return batch.Take(kept)
}
