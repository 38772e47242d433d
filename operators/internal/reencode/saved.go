package reencode

import (
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/state"
)

func (w *weighted) track(journal *state.Journal) {
	w.rows.TrackIn(journal, saved.Rows, state.RowForm{Coding: w.codec, More: state.Contents{
		Append: func(b []byte, id int32) []byte { return saved.AppendInt(b, *w.weights.At(id)) },
		Read: func(r *saved.Reader, id int32) {
			w.weights.Grow(int(id) + 1)
			*w.weights.At(id) = r.Int64()
		},
	}})
}
