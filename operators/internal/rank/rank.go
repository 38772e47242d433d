// Package rank holds the operators that choose or arrange rows by their place in an order.
package rank

import (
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
	codec, order := state.NewCodec(op.Layouts(layout)), plan.SortKeys(layout, node.OrderBy)
	out := op.NewRowWriter(host, codec)
	return func(journal *state.Journal) Operator {
		host.Journal = journal
		base := partitions{
			Keeper: journal, node: node, host: host, codec: codec, order: order, out: out,
			keys: op.NewKeyed(layout, node.PartitionBy), expiry: state.NewExpiry(int64(node.TTL)),
		}
		switch {
		case node.KeepsOnlyKeys(updating):
			first := &keepFirst{partitions: base}
			first.track()
			return first
		case updating || node.Function != plan.RowNumber || node.Places != plan.Places{From: 1, To: 1}:
			return newTopN(base, updating)
		}
		best := &keepBest{partitions: base, best: state.NewColumn(vec.String)}
		best.track()
		return best
	}
}

// partitions is what every form of the operator has.
type partitions struct {
	dataflow.Keeper
	node   *plan.Rank
	host   op.Host
	codec  *state.Codec
	order  []vec.SortKey
	out    *op.RowWriter
	keys   op.Keyed
	expiry *state.Expiry
	log    *state.Log // of keys
}

func (p *partitions) identify(batch *vec.Batch) []int32 {
	keys := p.keys.Of(batch)
	if p.expiry != nil {
		p.host.Touch(p.expiry, keys)
		p.log.ChangeAll(keys)
	}
	return keys
}

// prefix abbreviates a row's place in the order.
func (p *partitions) prefix(batch *vec.Batch, row int) uint64 {
	if len(p.order) == 0 {
		return 0
	}
	return p.order[0].Prefix(batch.Columns[p.order[0].Column].Get(row))
}

func (p *partitions) emit(kind changelog.Kind, row string, place int64) {
	if p.node.Number != nil {
		p.out.AddNumbered(kind, row, place)
	} else {
		p.out.Add(kind, row)
	}
}

// replace emits what turns one row at a place into another. "" is no row.
// A row that is replaced by its equal is emitted only to renew the time to live of later state.
func (p *partitions) replace(before, after string, place int64) {
	switch {
	case before == after && (p.expiry == nil || before == ""):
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
