package join

import (
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// prober is the common part of the joins in which only a left change causes output, of the same kind.
type prober struct {
	host      op.Host
	keys      *joinKeys
	right     *state.Codec
	condition *condition
	out       *output
	outer     bool
	ledger    *ledger // nil if the left input only inserts

	// found is the candidates for the additions of the batch in hand, in the order of its rows.
	found pairs
}

// newProber takes the left input's time column, or nil if the join does not go by one.
func newProber(node *plan.Join, host op.Host, updating bool, time *expr.Column) (*prober, error) {
	codecs := newCodecs(node)
	condition, err := newCondition(node, codecs, host.Env)
	p := &prober{
		host: host, keys: newJoinKeys(node), right: codecs[1], condition: condition,
		out: newOutput(node, codecs, host), outer: node.Kind == plan.LeftJoin,
	}
	if updating {
		p.ledger = newLedger(node.Left.Columns(), time)
	}
	return p, err
}

// emit joins each addition to those of its candidates that pass, and each retraction to what its row was joined to.
func (p *prober) emit(batch *vec.Batch) error {
	own, other := p.found.own[:0], p.found.other[:0]
	defer p.found.reset()
	err := p.condition.eachPassing(0, batch, &p.found, func(i int) {
		own, other = append(own, p.found.own[i]), append(other, p.found.other[i])
	})
	if err != nil {
		return err
	}
	if p.ledger != nil {
		p.ledger.begin(batch)
		defer p.ledger.end()
	}
	p.out.begin(0, batch)
	for row := range batch.Len {
		count := 0
		for count < len(own) && own[count] == int32(row) {
			count++
		}
		if batch.Kind(row).Retracts() {
			p.retract(batch, row)
		} else if p.emitRow(batch, row, other[:count]); p.ledger != nil {
			p.ledger.record(row, other[:count])
		}
		own, other = own[count:], other[count:]
	}
	p.out.flush()
	return nil
}

func (p *prober) retract(batch *vec.Batch, row int) {
	if partners, ok := p.ledger.withdraw(row); ok {
		p.emitRow(batch, row, partners)
	} else {
		p.host.Drop(dataflow.Unmatched, 0, batch, row)
	}
}

func (p *prober) emitRow(batch *vec.Batch, row int, partners []string) {
	for _, partner := range partners {
		p.out.add(batch.Kind(row), int32(row), partner)
	}
	if len(partners) == 0 && p.outer {
		p.out.add(batch.Kind(row), int32(row), "")
	}
}

// StateSize implements [dataflow.Sizer].
func (p *prober) StateSize() int {
	if p.ledger == nil {
		return p.keys.Len()
	}
	return p.keys.Len() + p.ledger.joined.len()
}
