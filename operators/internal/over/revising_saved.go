package over

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// track gives each row an entry with its operands and the results that are showing.
// Computing those again could round differently, and then a retraction would not match.
func (r *revising) track() {
	journal := r.host.Journal
	r.Keeper = journal
	r.rows.TrackIn(journal, saved.Extended, state.RowForm{Keys: r.keys, Coding: r.codec, More: state.Contents{
		Append: func(b []byte, id int32) []byte {
			b = r.calls.codec.AppendSaved(saved.AppendBool(b, true), r.order.operands.Text(id))
			return r.results.AppendSaved(b, r.shown.Text(id))
		},
		Read: func(in *saved.Reader, id int32) {
			in.Require(in.Bool())
			r.order.operands.Set(id, vec.StringValue(r.calls.codec.ReadSaved(in)))
			r.shown.Set(id, vec.StringValue(r.results.ReadSaved(in)))
		},
	}})
	journal.AfterRestore(r.resort)
}

// resort puts each restored partition in order, and leaves the sweeper as its last sweep would have.
func (r *revising) resort() error {
	r.partitions.Grow(r.keys.Bound())
	ranksDensely := slices.ContainsFunc(r.calls.list, func(c call) bool { return c.function == denseRank })
	var ids []int32
	for key := range int32(r.keys.Bound()) {
		ids = slices.AppendSeq(ids[:0], r.rows.All(key))
		for _, id := range ids {
			if r.order.arrive(id); r.sweeper.resident {
				r.calls.tape.enter(key, r.order.operands.Text(id))
			}
		}
		slices.SortFunc(ids, r.order.compare)
		rows := r.partitions.At(key)
		for position, id := range ids {
			if rows.insert(position, id); ranksDensely {
				r.sweeper.rows, r.sweeper.position = rows, position
				r.sweeper.denseRank(id)
			}
		}
	}
	_, err := r.calls.take()
	return err
}
