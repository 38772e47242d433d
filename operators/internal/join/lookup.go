package join

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// lookup asks a connector for the partners of each batch, once for each of its keys. It keeps none for the next batch.
type lookup struct {
	*prober
	dataflow.Keeper
	node    *plan.Lookup
	finder  plan.Finder // nil until it is open
	compute *expr.Program

	// The keys of the batch in hand, and their rows.
	asked   []int32
	ids     []int32
	fetched state.Rows
}

// NewLookup returns the operator for a [plan.Lookup].
func NewLookup(node *plan.Lookup, host op.Host, updating bool) (dataflow.Operator, error) {
	p, err := newProber(node.AsJoin(), host, updating, nil)
	if err != nil {
		return nil, err
	}
	compute, err := expr.Compile(node.Exprs, node.Scan.Output, host.Env)
	p.ledger.track(host.Journal, newCodecs(node.AsJoin()), nil)
	return &lookup{prober: p, Keeper: host.Journal, node: node, compute: compute}, err
}

// Open implements [dataflow.Opener].
func (j *lookup) Open() error {
	finder, err := j.node.Scan.Source.Lookup.Open(j.host.Lifetime(), j.node.KeyPositions(), j.node.Scan.Positions)
	if err == nil {
		j.finder = finder
	}
	return err
}

// Process implements [dataflow.Operator].
func (j *lookup) Process(_ int, batch *vec.Batch) error {
	j.ids, j.asked = append(j.ids[:0], j.keys.identify(0, batch, true)...), j.asked[:0]
	for row, key := range j.ids {
		if key == state.None {
			continue
		}
		if j.keys.doubtful = append(j.keys.doubtful, key); batch.Kind(row).Retracts() {
			j.ids[row] = state.None
		} else {
			j.asked = append(j.asked, key)
		}
	}
	slices.Sort(j.asked)
	j.asked = slices.Compact(j.asked)
	if err := j.fetch(); err != nil {
		return err
	}
	for row, key := range j.ids {
		if key == state.None {
			continue
		}
		for id := j.fetched.First(key); id != state.None; id = j.fetched.Next(id) {
			j.found.add(int32(row), j.fetched.Get(id))
		}
	}
	j.keys.sweep(func(key int32) bool { j.fetched.Clear(key); return false })
	return j.emit(batch)
}

// fetch files the rows of the asked keys under their numbers.
func (j *lookup) fetch() error {
	if len(j.asked) == 0 {
		return nil
	}
	rows, err := j.finder.Find(&vec.Batch{Len: len(j.asked), Columns: j.keys.Take(j.asked)})
	if err != nil || rows.Len == 0 {
		return err
	}
	computed, err := j.compute.Eval(rows.Columns, rows.Len)
	if err != nil {
		return err
	}
	keys := j.keys.identify(1, rows, false)
	for i, row := range j.right.Encode(slices.Concat(rows.Columns, computed), rows.Len) {
		if keys[i] != state.None {
			j.fetched.Add(keys[i], row)
		}
	}
	return nil
}

// Close implements [io.Closer].
func (j *lookup) Close() error {
	if j.finder == nil {
		return nil
	}
	return j.finder.Close()
}
