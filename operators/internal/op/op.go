// Package op holds what the families of operators have in common.
package op

import (
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Host is the surroundings of one operator instance.
type Host struct {
	*dataflow.Context
	// Emit takes the output. It is the context's, unless another operator wraps this one.
	Emit    func(*vec.Batch)
	Env     *expr.Env
	Release plan.Release
	// Journal is nil unless the operator's state goes into checkpoints. An operator tracks its stores
	// in it, and embeds it as its [dataflow.Keeper].
	Journal *state.Journal
}

// WakeToExpire asks to be woken when the next piece of state expires.
func (h Host) WakeToExpire(expiry *state.Expiry) {
	if at, ok := expiry.Next(); ok {
		h.WakeAt(at)
	}
}

// TrackExpiry makes a restore end by putting an expiry in order, and asking to be woken for it.
// Entries take their times by [state.Expiry.AppendTouched] and [state.Expiry.ReadTouched].
func (h Host) TrackExpiry(expiry *state.Expiry) {
	if expiry == nil {
		return
	}
	h.Journal.AfterRestore(func() error {
		expiry.Restored(h.Now())
		h.WakeToExpire(expiry)
		return nil
	})
}

// Touch renews the time to live of the given numbers.
func (h Host) Touch(expiry *state.Expiry, ids []int32) {
	if expiry == nil {
		return
	}
	now := h.Now()
	for _, id := range ids {
		expiry.Touch(id, now)
	}
	h.WakeToExpire(expiry)
}

// Layouts returns how each column is stored.
func Layouts(columns []*expr.Column) []vec.Layout { return vec.Layouts(plan.Types(columns)) }

// Keyed numbers the keys of the batches of one input.
type Keyed struct {
	*state.Keys
	Positions []int
}

// NewKeyed returns an empty table for a key within a layout.
func NewKeyed(layout, key []*expr.Column) Keyed {
	return Keyed{state.NewKeys(Layouts(key)), expr.Positions(layout, key)}
}

// Of returns the number of each row's key, adding those that are new. It is valid until the next call.
func (k Keyed) Of(batch *vec.Batch) []int32 { return k.Add(batch.Pick(k.Positions), batch.Len) }

// Kinds gathers the kinds of an output batch, which gets none if all are inserts.
type Kinds struct {
	kinds []changelog.Kind
	mixed bool
}

// Add records the kind of the next change.
func (k *Kinds) Add(kind changelog.Kind) {
	if k.kinds = append(k.kinds, kind); kind != changelog.Insert {
		k.mixed = true
	}
}

// Len returns the number of changes so far.
func (k *Kinds) Len() int { return len(k.kinds) }

// Batch returns the changes so far as a batch with these columns, and starts anew.
func (k *Kinds) Batch(columns []*vec.Vector) *vec.Batch {
	batch := &vec.Batch{Len: len(k.kinds), Columns: columns}
	if k.mixed {
		batch.Kinds = slices.Clone(k.kinds)
	}
	k.kinds, k.mixed = k.kinds[:0], false
	return batch
}

// RowWriter emits encoded rows in batches.
type RowWriter struct {
	host    Host
	codec   *state.Codec
	kinds   Kinds
	rows    []string
	bytes   int // of the rows
	numbers []int64
}

// NewRowWriter returns a writer for rows of a codec.
func NewRowWriter(host Host, codec *state.Codec) *RowWriter {
	return &RowWriter{host: host, codec: codec}
}

// Add adds a change. The row must stay valid for good, as those from a store do.
func (w *RowWriter) Add(kind changelog.Kind, row string) {
	w.kinds.Add(kind)
	w.bytes += len(row)
	if w.rows = append(w.rows, row); len(w.rows) >= w.host.BatchSize() && kind != changelog.UpdateBefore {
		w.Flush()
	}
}

// AddNumbered is [RowWriter.Add] for a writer whose rows all get one more column, a BIGINT.
func (w *RowWriter) AddNumbered(kind changelog.Kind, row string, number int64) {
	w.numbers = append(w.numbers, number)
	w.Add(kind, row)
}

// Flush emits the changes so far.
func (w *RowWriter) Flush() {
	if len(w.rows) == 0 {
		return
	}
	columns := w.codec.DecodeLent(w.host.Pool(), w.rows)
	if len(w.numbers) > 0 {
		columns = append(columns, w.host.Pool().Clone(&vec.Vector{Ints: w.numbers}))
	}
	batch := w.kinds.Batch(columns)
	batch.MostText = w.bytes
	clear(w.rows)
	w.rows, w.bytes, w.numbers = w.rows[:0], 0, w.numbers[:0]
	w.host.Emit(batch)
}

// EmitAll emits a batch of any length in pieces of the usual size.
func (h Host) EmitAll(batch *vec.Batch) {
	for start := 0; start < batch.Len; start += h.BatchSize() {
		h.Emit(batch.Slice(start, min(start+h.BatchSize(), batch.Len)))
	}
}
