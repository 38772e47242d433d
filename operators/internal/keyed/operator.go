package keyed

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/processdef"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// operator calls a function for each row and each timer. It keeps a key for as long as it has an entry in some store.
type operator struct {
	in        *Instance
	host      op.Host
	node      *plan.Process
	batchSize int
	sides     []side
	stores    []*Store // the timers' too

	keys        *state.Keys
	entryCounts paged.Array[int32] // by key, over all stores
	emptied     []int32            // the keys that may have no entries
	oneKey      *vec.Batch

	now, watermark int64
	// ended means that event time is over, and finished that processing time is too.
	ended, finished bool
	timerWasSet     bool

	waiting int // emitted rows that have not been sent on
	passed  []pending

	loading             bool
	held                []held
	heldRows, heldBytes int

	checkpointed bool
	removals     saved.Delta
	group, item  []byte
}

// side picks the columns of an input.
type side struct{ values, key picker }

// picker is [vec.Batch.Project] without its allocations, which add up when watermarks cut batches to single rows.
type picker struct {
	positions []int
	picked    vec.Batch
}

// from returns a batch that the next call overwrites.
func (p *picker) from(batch *vec.Batch) *vec.Batch {
	p.picked.Len, p.picked.Columns = batch.Len, p.picked.Columns[:0]
	for _, position := range p.positions {
		p.picked.Columns = append(p.picked.Columns, batch.Columns[position])
	}
	return &p.picked
}

// New returns an operator that runs a new instance of a function.
func New(node *plan.Process, host op.Host) (dataflow.Operator, error) {
	o := newOperator(node.Key())
	o.host, o.node, o.batchSize = host, node, host.BatchSize()
	o.checkpointed, o.loading = host.Checkpointed(), node.Loading != plan.Loaded
	return o, o.blame(o.setUp())
}

func newOperator(key []*expr.Column) *operator {
	o := &operator{keys: state.NewKeys(op.Layouts(key)), oneKey: vec.NewBatch(plan.Types(key), 1), now: dataflow.BeforeAll, watermark: dataflow.BeforeAll}
	for _, column := range o.oneKey.Columns {
		column.Resize(1)
	}
	o.oneKey.Len = 1
	return o
}

// adopt ends the setup of an instance.
func (o *operator) adopt(in *Instance) {
	o.in, in.operator, o.stores = in, o, slices.Clone(in.stores)
	for _, t := range in.timers {
		if t != nil {
			o.stores = append(o.stores, t.Store)
		}
	}
}

func (o *operator) setUp() error {
	in, err := o.node.Code.(Code).instantiate()
	if o.adopt(in); err != nil {
		return err
	}
	if !reflect.DeepEqual(&in.declared, o.node.Function) {
		return errUnsteady
	}
	var rows [][]changelog.Field
	for _, s := range o.node.Sides {
		layout := s.Input.Columns()
		o.sides = append(o.sides, side{picker{positions: expr.Positions(layout, s.Values)}, picker{positions: expr.Positions(layout, s.Key)}})
		rows = append(rows, plan.Fields(s.Values))
	}
	return o.in.bind(rows, plan.Fields(o.node.Key()))
}

// run does work that calls the function, and then sends on what that has emitted.
func (o *operator) run(work func() error) error {
	defer o.schedule()
	o.now = max(o.now, o.host.Now())
	return diag.Call(o.host.Lifetime(), o.blame, func() error {
		if err := work(); err != nil {
			return err
		}
		o.sweep()
		return o.flush()
	})
}

func (o *operator) blame(err error) error { return processdef.Named(o.node.Name, err) }

func (o *operator) schedule() {
	if at, _, ok := o.in.timers[ProcessingTime].next(); ok {
		o.host.WakeAt(at)
	}
}

// sweep forgets the keys that hold nothing. Until then their numbers may still be in use by the batch in hand.
func (o *operator) sweep() {
	for _, key := range o.emptied {
		if *o.entryCounts.At(key) == 0 {
			o.keys.Delete(key)
		}
	}
	o.emptied = o.emptied[:0]
}

// Process implements [dataflow.Operator].
func (o *operator) Process(input int, batch *vec.Batch) error {
	switch {
	case o.node.Sides[input].Broadcast():
		return o.run(func() error { return o.broadcastRows(input, batch) })
	case o.loading:
		o.held = append(o.held, held{input: input, batch: batch})
		o.heldRows, o.heldBytes = o.heldRows+batch.Len, o.heldBytes+batch.Bytes()
		return nil
	}
	if err := o.release(); err != nil {
		return err
	}
	return o.run(func() error { return o.keyedRows(input, batch) })
}

func (o *operator) broadcastRows(input int, batch *vec.Batch) error {
	handler := o.in.handlers[input]
	if err := handler.Load(o.sides[input].values.from(batch)); err != nil {
		return fmt.Errorf("input %d: %w", input+1, err)
	}
	o.in.scope = inBroadcast
	for row := range batch.Len {
		if err := o.returned(handler.Call(row, batch.Kind(row))); err != nil {
			return err
		}
	}
	return nil
}

func (o *operator) keyedRows(input int, batch *vec.Batch) error {
	handler, keys := o.in.handlers[input], o.sides[input].key.from(batch)
	if err := cmp.Or(handler.Load(o.sides[input].values.from(batch)), o.in.Typed.LoadKeys(keys)); err != nil {
		return fmt.Errorf("input %d: %w", input+1, err)
	}
	ids := o.keys.Add(keys.Columns, keys.Len)
	o.entryCounts.Grow(o.keys.Bound())
	var stamps []int64
	if o.node.Sides[input].Stamper != nil {
		stamps = batch.Columns[len(batch.Columns)-1].Ints
	}
	for row, key := range ids {
		if row < len(stamps) && stamps[row] > o.watermark {
			if err := o.advance(stamps[row]); err != nil {
				return err
			}
		}
		o.in.scope, o.in.key = inKey, key
		if err := o.returned(handler.Call(row, batch.Kind(row))); err != nil {
			return err
		}
		if o.timerWasSet {
			if err := o.fireDue(); err != nil {
				return err
			}
		}
	}
	return nil
}

// returned follows each call of a handler. A misuse comes before the error that it may have led to.
func (o *operator) returned(err error) error {
	if o.in.scope == inKey && *o.entryCounts.At(o.in.key) == 0 {
		o.emptied = append(o.emptied, o.in.key)
	}
	if o.in.fault != nil {
		return o.in.fault
	}
	return err
}

// Finish implements [dataflow.Finisher].
func (o *operator) Finish() error {
	if err := o.EndEpoch(); err != nil {
		return err
	}
	o.finished = true
	return o.run(o.fireDue)
}

// StateSize implements [dataflow.Sizer].
func (o *operator) StateSize() int {
	size := o.keys.Len() + o.heldRows
	for _, store := range o.stores {
		size += store.entries.Len()
	}
	return size
}

// StateBytes implements [dataflow.Sizer].
func (o *operator) StateBytes() int {
	size := o.keys.Bytes() + o.entryCounts.Bytes() + o.heldBytes
	for _, store := range o.stores {
		size += store.bytes()
	}
	for _, t := range o.in.timers {
		if t != nil {
			size += t.queue.Bytes() + t.arrival.Bytes()
		}
	}
	return size
}
