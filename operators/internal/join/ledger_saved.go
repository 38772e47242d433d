package join

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/state"
)

// track gives each joined row an entry, whose Group is the row's columns at key.
// From then on a joined row holds the left row itself before its partners.
func (l *ledger) track(journal *state.Journal, codecs [2]*state.Codec, key []int) {
	if l == nil || journal == nil {
		return
	}
	l.codec = codecs[0]
	group := l.codec.GroupBy(key)
	l.joined.rows.TrackIn(journal, saved.Extended, state.RowForm{
		Group:  func(b []byte, packed string) []byte { return group(b, firstPiece(packed)) },
		Coding: &joinedCoding{codecs: codecs},
	})
	journal.AfterRestore(l.reindex)
}

func firstPiece(packed string) string {
	piece, _ := nextPiece(packed)
	return piece
}

// reindex files the restored rows by their contents and times.
func (l *ledger) reindex() error {
	var rows []string
	for ids := range slices.Chunk(slices.Collect(l.joined.rows.All(0)), vec.BatchSize) {
		rows = rows[:0]
		for _, id := range ids {
			rows = append(rows, firstPiece(l.joined.rows.Get(id)))
		}
		l.begin(&vec.Batch{Len: len(rows), Columns: l.codec.Decode(rows)})
		for row, id := range ids {
			l.joined.file(entryID(id+1), l.ids[row], l.timeOf(row))
		}
		l.end()
	}
	return nil
}

type joinedCoding struct {
	codecs [2]*state.Codec
	packed []byte
}

func (c *joinedCoding) AppendSaved(b []byte, packed string) []byte {
	piece, rest := nextPiece(packed)
	for b = c.codecs[0].AppendSaved(b, piece); rest != ""; {
		piece, rest = nextPiece(rest)
		b = c.codecs[1].AppendSaved(saved.AppendBool(b, true), piece)
	}
	return b
}

func (c *joinedCoding) ReadSaved(r *saved.Reader) string {
	for c.packed = appendPiece(c.packed[:0], c.codecs[0].ReadSaved(r)); r.More(); {
		r.Require(r.Bool())
		c.packed = appendPiece(c.packed, c.codecs[1].ReadSaved(r))
	}
	return vec.View(c.packed)
}
