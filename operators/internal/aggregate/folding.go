package aggregate

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
)

// folding emits one net change for each group that an epoch, or the whole input, has touched.
type folding struct {
	groups
	marked  paged.Array[bool] // whether a group is in touched
	touched []int32
	existed []bool        // by position in touched
	before  []*vec.Vector // the old values of the touched groups that existed, in the same order
	fresh   []int32
	steps   []transition
}

func (f *folding) Process(_ int, batch *vec.Batch) error {
	ids := f.identify(batch)
	first := f.touch(ids)
	f.set.WarmSizes(first)
	f.fresh = f.fresh[:0]
	for _, id := range first {
		existed := f.set.Size(id) > 0 || f.showsEmpty
		if f.existed = append(f.existed, existed); existed {
			f.fresh = append(f.fresh, id)
		}
	}
	if err := f.appendOld(f.before, f.fresh); err != nil {
		return err
	}
	if f.host.Release == plan.AtEnd {
		return f.set.Add(f.host.Context, batch, ids)
	}
	return f.set.Apply(f.set.Admit(f.host.Context, batch, ids), nil)
}

// touch adds groups to touched, and returns those that were not there yet.
func (f *folding) touch(ids []int32) []int32 {
	f.marked.Grow(f.keys.Bound())
	f.marked.Warm(ids)
	start := len(f.touched)
	touched, count := slices.Grow(f.touched, len(ids))[:start+len(ids)], start
	for _, id := range ids {
		marked := f.marked.At(id)
		touched[count] = id
		count += int(vec.Bit(!*marked))
		*marked = true
	}
	f.touched = touched[:count]
	return f.touched[start:]
}

func (f *folding) EndEpoch() error {
	if f.host.Release == plan.AtEnd {
		return nil
	}
	return f.Finish()
}

// Wake first releases what is held, since an expired group can no longer tell its last change.
func (f *folding) Wake(now int64) error {
	if err := f.release(); err != nil {
		return err
	}
	return f.groups.Wake(now)
}

func (f *folding) Finish() error {
	if err := f.release(); err != nil {
		return err
	}
	return f.showEmpty()
}

func (f *folding) release() error {
	used := 0 // of the rows of before
	for start := 0; start < len(f.touched); start += f.host.BatchSize() {
		ids := f.touched[start:min(start+f.host.BatchSize(), len(f.touched))]
		values := f.program.Borrow(f.host.Pool(), 2*len(ids)) // for the new values and the old
		if err := f.set.AppendValues(values, ids); err != nil {
			return err
		}
		f.set.WarmSizes(ids)
		old := f.trace(ids, f.existed[start:])
		for i, column := range values {
			column.AppendVector(f.before[i].Slice(used, used+old))
		}
		used += old
		f.out.emit(f.keys.TakeLent(f.host.Pool(), ids), values, f.steps)
		f.settle(ids)
	}
	for _, column := range f.before {
		column.Resize(0)
	}
	f.touched, f.existed = f.touched[:0], f.existed[:0]
	return nil
}

// settle unmarks groups whose change has been emitted, and removes the empty ones.
func (f *folding) settle(ids []int32) {
	for _, id := range ids {
		empty := f.set.Size(id) == 0
		if *f.marked.At(id), f.showsEmpty = false, f.global && empty; empty {
			f.remove(id)
		}
	}
}

// trace finds the transition of each group, and returns how many have old values.
func (f *folding) trace(ids []int32, existed []bool) (old int) {
	f.steps = vec.Resized(f.steps, len(ids))
	for i, id := range ids {
		f.steps[i] = transition{before: int32(len(ids) + old), existed: existed[i], exists: f.set.Size(id) > 0 || f.global}
		old += int(vec.Bit(existed[i] && f.needsOld))
	}
	return old
}
