package join

import (
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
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
	journal.AfterRestore(l.joined.refile(l.codec, firstPiece, func(batch *vec.Batch, ids []entryID) { l.refile(&l.joined, batch, ids) }))
}

func firstPiece(packed string) string {
	piece, _ := nextPiece(packed)
	return piece
}

// refile gives restored rows their places by their contents and times.
func (l *ledger) refile(in *timelines, batch *vec.Batch, ids []entryID) {
	l.begin(batch)
	defer l.end()
	for row, id := range ids {
		in.file(id, l.ids[row], l.timeOf(row))
	}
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
