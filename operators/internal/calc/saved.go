package calc

import (
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
)

func (r *remember) track() {
	r.Keeper = r.host.Journal
	r.rows.TrackIn(r.host.Journal, saved.Extended, state.RowForm{Coding: r.codec, More: state.Contents{
		Append: func(b []byte, id int32) []byte {
			b = saved.AppendBool(b, true)
			for _, column := range r.values {
				b = saved.AppendValue(b, column.Get(id))
			}
			return b
		},
		Read: func(in *saved.Reader, id int32) {
			in.Require(in.Bool())
			for _, column := range r.values {
				column.Set(id, in.ValueOf(column.Layout()))
			}
		},
	}})
}
