// Package rank holds the operators that choose or arrange rows by their place in an order.
package rank

import (
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// Operator is a Top-N or a deduplication.
type Operator interface {
	dataflow.Operator
	dataflow.Sizer
	dataflow.Finisher
}

// Compile prepares a rank, and returns a function that makes instances for one goroutine.
// Each is tracked in the journal that it is given.
func Compile(node *plan.Rank, host op.Host, updating bool) func(*state.Journal) Operator {
	layout := node.Input.Columns()
	codec, order := state.NewCodec(op.Layouts(layout)), newOrdering(plan.SortKeys(layout, node.OrderBy))
	out := op.NewRowWriter(host, codec)
	return func(journal *state.Journal) Operator {
		host.Journal = journal
		base := partitions{
			Keeper: journal, node: node, host: host, codec: codec, ordering: order, out: out,
			keys: op.NewKeyed(layout, node.PartitionBy), expiry: state.NewExpiry(int64(node.TTL)), repeats: node.TTL != 0,
		}
		switch {
		case node.KeepsOnlyKeys(updating):
			first := &keepFirst{partitions: base}
			first.track()
			return first
		case updating || node.Function != plan.RowNumber || node.Places != plan.Places{From: 1, To: 1}:
			return newTopN(base, updating)
		}
		return newKeepBest(base)
	}
}

// partitions is what every form of the operator has.
type partitions struct {
	dataflow.Keeper
	ordering
	node   *plan.Rank
	host   op.Host
	codec  *state.Codec
	out    *op.RowWriter
	keys   op.Keyed
	expiry *state.Expiry
	log    *state.Log // of keys
	// repeats means that a row which is replaced by its equal is emitted, as it must be to renew the time to live of later state.
	repeats bool
}

func (p *partitions) identify(batch *vec.Batch) []int32 {
	keys := p.keys.Of(batch)
	if p.expiry != nil {
		p.host.Touch(p.expiry, keys)
		p.log.ChangeAll(keys)
	}
	return keys
}

func (p *partitions) emit(kind changelog.Kind, row string, place int64) {
	if p.node.Number != nil {
		p.out.AddNumbered(kind, row, place)
	} else {
		p.out.Add(kind, row)
	}
}

// firstPlaces returns the output columns for some rows of a batch, in rising order, that have each come first.
func (p *partitions) firstPlaces(batch *vec.Batch, rows []int32) []*vec.Vector {
	columns := slices.Clip(batch.Columns)
	if len(rows) < batch.Len {
		columns = p.host.Pool().TakeAll(columns, rows)
	}
	if p.node.Number != nil {
		columns = append(columns, &vec.Vector{Ints: slices.Repeat([]int64{1}, len(rows))})
	}
	return columns
}

// replace emits what turns one row at a place into another. "" is no row.
func (p *partitions) replace(before, after string, place int64) {
	switch {
	case before == after && (!p.repeats || before == ""):
	case before == "":
		p.emit(changelog.Insert, after, place)
	case after == "":
		p.emit(changelog.Delete, before, place)
	default:
		if !p.node.OmitBefore {
			p.emit(changelog.UpdateBefore, before, place)
		}
		p.emit(changelog.UpdateAfter, after, place)
	}
}

// expire passes each partition whose time to live is up to forget. As in Flink, nothing is retracted.
func (p *partitions) expire(now int64, forget func(key int32)) {
	for key := range p.expiry.Expired(now) {
		forget(key)
		p.keys.Delete(key)
	}
	p.host.WakeToExpire(p.expiry)
}
