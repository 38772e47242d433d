// Package join pairs the rows of two inputs.
package join

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/operators/internal/op"
)

// Regular is a symmetric hash join. It takes two retract streams and keeps the live rows of both.
// Inner and semi joins pass on the kind of the change that caused theirs; the others emit inserts and deletes.
type Regular struct {
	dataflow.Keeper
	host      op.Host
	kind      plan.JoinKind
	keys      *joinKeys
	sides     [2]side
	condition *condition
	out       *output
	// keepsMatchless means that a counted row is stored even if a NULL in its key denies it any partner, to be retold.
	keepsMatchless bool
	// forgotten is 1 once the stored rows no longer tell the whole output.
	forgotten int64

	// The rows of the other input that share a key with some rows of the batch in hand, in their order.
	candidates []candidate
	tested     pairs
}

type side struct {
	rows     *state.Rows
	codec    *state.Codec
	updating bool
	complete bool
	// counted means that what is emitted for a row depends on whether it has a partner.
	counted  bool
	partners paged.Array[int32] // by row, if counted

	horizon *horizon
	expiry  *state.Expiry
	keyOf   paged.Array[int32] // by row, if there is an expiry
}

type candidate struct{ row, other int32 }

// Compile prepares a regular join, and returns a function that makes instances for one goroutine.
func Compile(node *plan.Join, host op.Host, updating [2]bool) (func() *Regular, error) {
	codecs := newCodecs(node)
	condition, err := newCondition(node, codecs, host.Env)
	out := newOutput(node, codecs, host)
	return func() *Regular {
		j := &Regular{host: host, kind: node.Kind, keys: newJoinKeys(node), condition: condition, out: out}
		for input := range j.sides {
			j.sides[input] = side{
				rows: state.NewRows(), codec: codecs[input], updating: updating[input],
				counted: node.Kind.KeepsUnmatched(input) || input == 0 && node.Kind == plan.SemiJoin,
				expiry:  state.NewExpiry(int64(node.TTL[input])),
			}
			if updating[input] {
				j.sides[input].rows = state.NewRetractableRows()
			}
		}
		j.track()
		return j
	}, err
}

// stores reports whether an input's rows must be kept: for partners to come, or to be retracted.
func (j *Regular) stores(input int) bool {
	return j.sides[input].updating || !j.sides[1-input].complete
}

// EndInput frees the rows that were waiting for partners from this input.
func (j *Regular) EndInput(input int) {
	if j.sides[input].complete = true; !j.stores(1 - input) {
		other := &j.sides[1-input]
		other.rows.Reset()
		other.partners, other.expiry, other.horizon, j.forgotten = paged.Array[int32]{}, nil, nil, 1
	}
}

// Process implements [dataflow.Operator]. While it works on one input, the rows of the other stand
// still, so it can find and test the partners of many rows before it applies the first.
func (j *Regular) Process(input int, batch *vec.Batch) error {
	store := j.stores(input)
	keys := j.identify(input, batch, store)
	if store {
		j.sides[input].rows.WarmToAdd(keys)
	}
	j.out.begin(input, batch)
	for start := 0; start < batch.Len && j.host.Lifetime().Err() == nil; {
		end := j.findCandidates(input, keys, start)
		if err := j.testCandidates(input, batch); err != nil {
			return err
		}
		if j.kind == plan.InnerJoin && len(batch.Kinds) == 0 {
			j.insertAll(input, batch, keys[:end], start)
		} else {
			j.applyEach(input, batch, keys[:end], start)
		}
		start = end
	}
	j.out.flush()
	j.keys.sweep(j.hasRows)
	j.sides[input].horizon.endBatch(batch)
	j.forgetPassed(input)
	j.host.WakeToExpire(j.sides[input].expiry)
	return nil
}

func (j *Regular) identify(input int, batch *vec.Batch, store bool) []int32 {
	if store && j.keepsMatchless && j.sides[input].counted {
		return j.keys.Add(batch.Pick(j.keys.positions[input]), batch.Len)
	}
	return j.keys.identify(input, batch, store)
}

func (j *Regular) isMatchless(key int32) bool { return j.keepsMatchless && j.keys.isMatchless(key) }

func (j *Regular) hasRows(key int32) bool {
	return j.sides[0].rows.First(key) != state.None || j.sides[1].rows.First(key) != state.None
}

// findCandidates lists the candidates of whole rows until there are enough, and returns the next row.
func (j *Regular) findCandidates(input int, keys []int32, row int) int {
	others := j.sides[1-input].rows
	if j.candidates = j.candidates[:0]; others.Len() == 0 {
		return len(keys)
	}
	for ; row < len(keys) && len(j.candidates) < vec.BatchSize; row++ {
		if keys[row] == state.None || j.isMatchless(keys[row]) {
			continue
		}
		for other := others.First(keys[row]); other != state.None; other = others.Next(other) {
			j.candidates = append(j.candidates, candidate{int32(row), other})
		}
	}
	return row
}

// testCandidates keeps the candidates that satisfy the condition.
func (j *Regular) testCandidates(input int, batch *vec.Batch) error {
	if j.condition == nil {
		return nil
	}
	others, kept := j.sides[1-input].rows, j.candidates[:0]
	for start := 0; start < len(j.candidates); start += 2 * vec.BatchSize {
		some := j.candidates[start:min(start+2*vec.BatchSize, len(j.candidates))]
		j.tested.reset()
		for _, c := range some {
			j.tested.add(c.row, others.Get(c.other))
		}
		holds, err := j.condition.test(input, batch, &j.tested)
		if err != nil {
			return err
		}
		for i, c := range some {
			if holds.IsTrue(i) {
				kept = append(kept, c)
			}
		}
	}
	j.candidates = kept
	return nil
}

// change is one row of a batch.
type change struct {
	input int
	batch *vec.Batch
	row   int
	key   int32
}

// insertAll is [Regular.applyEach] for inserts into an inner join, which do nothing but add rows and pairs.
func (j *Regular) insertAll(input int, batch *vec.Batch, keys []int32, start int) {
	for row := start; row < len(keys) && j.stores(input); row++ {
		if keys[row] != state.None {
			j.add(change{input, batch, row, keys[row]}, 0)
		}
	}
	others := j.sides[1-input].rows
	for _, c := range j.candidates {
		j.out.add(changelog.Insert, c.row, others.Get(c.other))
	}
}

// applyEach applies the rows from start on that have keys, whose partners are the candidates.
func (j *Regular) applyEach(input int, batch *vec.Batch, keys []int32, start int) {
	for row, rest := start, j.candidates; row < len(keys); row++ {
		count := 0
		for count < len(rest) && rest[count].row == int32(row) {
			count++
		}
		j.apply(change{input, batch, row, keys[row]}, rest[:count])
		rest = rest[count:]
	}
}

func (j *Regular) apply(c change, partners []candidate) {
	kind, matched := c.batch.Kind(c.row), len(partners) > 0
	if j.stores(c.input) && c.key != state.None {
		var ok bool
		// A row that can have no partner needs no state to be retracted, so it does not matter if it has expired.
		if matched, ok = j.store(c, len(partners)); !ok && !j.isMatchless(c.key) {
			j.host.Drop(dataflow.Unmatched, c.input, c.batch, c.row)
			return
		}
	}
	if j.kind != plan.InnerJoin && j.kind != plan.SemiJoin {
		kind = insertOrDelete(kind)
	}
	for _, partner := range partners {
		j.meet(c, kind, partner.other)
	}
	if j.sides[c.input].counted {
		j.emitAlone(kind, int32(c.row), "", matched)
	}
}

func insertOrDelete(kind changelog.Kind) changelog.Kind {
	if kind.Retracts() {
		return changelog.Delete
	}
	return changelog.Insert
}

// store adds or retracts a row. It reports whether the row counts as matched, and false for ok if it was not there.
func (j *Regular) store(c change, partners int) (matched, ok bool) {
	own := &j.sides[c.input]
	if c.batch.Kind(c.row).Retracts() {
		j.keys.doubtful = append(j.keys.doubtful, c.key)
		id := own.rows.Retract(c.key, own.codec.EncodeRow(c.batch.Columns, c.row))
		if id == state.None {
			return false, false
		}
		own.expiry.Forget(id)
		// The stored count decides, since partners may have expired since the row was emitted.
		return own.counted && *own.partners.At(id) > 0, true
	}
	j.add(c, partners)
	return partners > 0, true
}

func (j *Regular) add(c change, partners int) {
	own := &j.sides[c.input]
	id := own.rows.AddEncoded(c.key, own.codec, c.batch.Columns, c.row)
	if own.horizon.add(c.key, id); own.counted {
		own.partners.Grow(int(id) + 1)
		*own.partners.At(id) = int32(partners)
	}
	if own.expiry != nil {
		own.keyOf.Grow(int(id) + 1)
		*own.keyOf.At(id) = c.key
		own.expiry.Touch(id, j.host.Now())
	}
}

// meet emits what a change means for one of its partners.
func (j *Regular) meet(c change, kind changelog.Kind, partner int32) {
	other := &j.sides[1-c.input]
	row := other.rows.Get(partner)
	if other.counted {
		other.rows.Changed(partner)
	}
	if other.counted && !kind.Retracts() {
		if *other.partners.At(partner)++; *other.partners.At(partner) == 1 {
			j.emitAlone(changelog.Delete, noRow, row, false)
			j.emitAlone(kind, noRow, row, true)
		}
	}
	if j.kind.Pairs() {
		j.out.add(kind, int32(c.row), row)
	}
	if other.counted && kind.Retracts() {
		if *other.partners.At(partner)--; *other.partners.At(partner) == 0 {
			j.emitAlone(kind, noRow, row, true)
			j.emitAlone(changelog.Insert, noRow, row, false)
		}
	}
}

// emitAlone emits what stands for a counted row by itself, if anything, while it is matched or while it is not.
func (j *Regular) emitAlone(kind changelog.Kind, own int32, other string, matched bool) {
	if j.kind == plan.MarkJoin {
		j.out.addMarked(kind, own, other, matched)
	} else if matched == (j.kind == plan.SemiJoin) {
		j.out.add(kind, own, other)
	}
}

// Wake forgets the rows whose time to live is up. As in Flink, nothing is retracted.
func (j *Regular) Wake(now int64) error {
	for input := range j.sides {
		s := &j.sides[input]
		for id := range s.expiry.Expired(now) {
			key := *s.keyOf.At(id)
			s.rows.Discard(key, id)
			if j.keys.doubtful = append(j.keys.doubtful, key); j.onlyInserts() {
				j.forgotten = 1
			}
		}
		j.host.WakeToExpire(s.expiry)
	}
	j.keys.sweep(j.hasRows)
	return nil
}

// StateSize implements [dataflow.Sizer].
func (j *Regular) StateSize() int {
	return j.keys.Len() + j.sides[0].rows.Len() + j.sides[1].rows.Len()
}
