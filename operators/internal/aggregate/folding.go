package aggregate

import (
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
)

// folding emits one net change for each group that an epoch, or the whole input, has touched.
type folding struct {
	groups
	touched []int32
	existed []bool        // by position in touched
	before  []*vec.Vector // the old values of the touched groups that existed, in the same order
	fresh   []int32
	steps   []transition
}

func (f *folding) Process(_ int, batch *vec.Batch) error {
	ids := f.identify(batch)
	f.fresh = f.fresh[:0]
	f.sizes.Warm(ids)
	f.marks.Warm(ids)
	for row, id := range ids {
		size := f.sizes.At(id)
		if mark := f.marks.At(id); *mark == 0 {
			*mark = 1
			existed := *size > 0 || f.showsEmpty
			if f.touched, f.existed = append(f.touched, id), append(f.existed, existed); existed {
				f.fresh = append(f.fresh, id)
			}
		}
		f.count(size, batch, row)
	}
	if err := f.set.AppendValues(f.before, f.fresh); err != nil {
		return err
	}
	return f.set.Update(batch, ids, f.weights, nil)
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
		values := f.program.NewVectors()
		for _, column := range values {
			column.Resize(2 * len(ids)) // room for the new values and the old
			column.Resize(0)
		}
		if err := f.set.AppendValues(values, ids); err != nil {
			return err
		}
		f.sizes.Warm(ids)
		old := f.trace(ids, f.existed[start:])
		for i, column := range values {
			column.AppendVector(f.before[i].Slice(used, used+old))
		}
		used += old
		f.out.emit(f.keys.Take(ids), values, f.steps)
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
		empty := *f.sizes.At(id) == 0
		if *f.marks.At(id), f.showsEmpty = 0, f.global && empty; empty {
			f.remove(id)
		}
	}
}

// trace finds the transition of each group, and returns how many have old values.
func (f *folding) trace(ids []int32, existed []bool) (old int) {
	f.steps = vec.Resized(f.steps, len(ids))
	for i, id := range ids {
		f.steps[i] = transition{before: int32(len(ids) + old), existed: existed[i], exists: *f.sizes.At(id) > 0 || f.global}
		old += int(vec.Bit(existed[i]))
	}
	return old
}
