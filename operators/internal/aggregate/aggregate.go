// Package aggregate is GROUP BY over a changing table.
//
// It takes any retract stream and keeps accumulators for each group that has rows. It emits an
// insert when a group appears, an update when its values change, and a delete when its last row goes.
package aggregate

import (
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/accumulate"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// groups is the state that both forms of the operator keep.
type groups struct {
	dataflow.Keeper
	host    op.Host
	keys    op.Keyed
	program *accumulate.Program
	set     *accumulate.Groups
	expiry  *state.Expiry
	log     *state.Log
	out     differ
	// needsOld means that a group's old values may be emitted, or compared with its new ones.
	needsOld bool

	// Without GROUP BY there is one group, number 0, which has a row even while it is empty.
	global     bool
	showsEmpty bool
}

// Operator is an aggregate.
type Operator interface {
	dataflow.Operator
	dataflow.Sizer
	dataflow.Finisher
}

// Compile prepares an aggregate, and returns a function that makes instances for one goroutine.
// Each is tracked in the journal that it is given.
func Compile(node *plan.Aggregate, host op.Host, updating bool) (func(*state.Journal) Operator, error) {
	layout := node.Input.Columns()
	program, err := accumulate.Compile(node.Calls, layout, host.Env, updating)
	return func(journal *state.Journal) Operator {
		host.Journal = journal
		g := groups{
			host: host, keys: op.NewKeyed(layout, node.Keys), program: program, set: program.NewGroups(),
			out: differ{host: host, omitBefore: node.OmitBefore, repeats: node.TTL != 0}, global: len(node.Keys) == 0,
		}
		// With only inserts, each update changes a COUNT(*), and no group is deleted.
		g.out.repeats = g.out.repeats || !updating && g.set.CountsRows()
		g.needsOld = updating || !g.out.omitBefore || !g.out.repeats
		if g.global {
			g.keys.Add(nil, 1)
			g.set.Grow(1)
		} else {
			g.expiry = state.NewExpiry(int64(node.TTL))
		}
		if host.Release == plan.EachRow {
			e := &eager{groups: g, before: program.NewVectors()}
			e.track(func(int32) {})
			return e
		}
		f := &folding{groups: g, before: program.NewVectors()}
		f.track(f.restored)
		return f
	}, err
}

// identify returns the group of each row.
func (g *groups) identify(batch *vec.Batch) []int32 {
	ids := g.keys.Of(batch)
	g.set.Grow(g.keys.Bound())
	g.host.Touch(g.expiry, ids)
	g.log.ChangeAll(ids)
	return ids
}

// appendOld adds the values that some groups have before a change, if there is any use for them.
func (g *groups) appendOld(before []*vec.Vector, ids []int32) error {
	if !g.needsOld {
		return nil
	}
	return g.set.AppendValues(before, ids)
}

func (g *groups) remove(id int32) {
	g.set.Clear(id)
	if g.expiry.Forget(id); !g.global {
		g.keys.Delete(id)
	}
}

// Wake forgets the groups whose time to live is up. As in Flink, their rows are not retracted.
func (g *groups) Wake(now int64) error {
	for id := range g.expiry.Expired(now) {
		g.remove(id)
	}
	g.host.WakeToExpire(g.expiry)
	return nil
}

func (g *groups) StateSize() int { return g.keys.Len() }

// showEmpty emits the row of an aggregate without GROUP BY that has no input rows. This waits for
// the end of an epoch, because until then the emptiness may be only the middle of an update.
func (g *groups) showEmpty() error {
	if !g.global || g.showsEmpty || g.set.Size(0) > 0 {
		return nil
	}
	g.showsEmpty = true
	g.log.Change(0)
	values := g.program.NewVectors()
	if err := g.set.AppendValues(values, []int32{0}); err != nil {
		return err
	}
	g.host.Emit(&vec.Batch{Len: 1, Columns: values})
	return nil
}
