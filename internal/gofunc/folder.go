package gofunc

import (
	"context"
	"reflect"

	"github.com/freshet-sql/freshet/internal/vec"
)

// Folder works on accumulators, for one goroutine.
type Folder struct {
	*Aggregate
	lifetime            context.Context
	adder, retractor    changer
	resultIn, mergingIn []reflect.Value
}

// changer calls Add or Retract.
type changer struct {
	*caller
	direct directChange
}

func (c *AggregateCall) newChanger(ctx context.Context, method *binding) changer {
	return changer{method.newCaller(ctx), c.state.direct(method.fn.Interface(), c.args)}
}

// NewFolder returns a folder whose calls get ctx.
func (c *AggregateCall) NewFolder(ctx context.Context) *Folder {
	f := &Folder{Aggregate: c.Aggregate, lifetime: ctx, adder: c.newChanger(ctx, c.adding), resultIn: make([]reflect.Value, c.result.leading)}
	if c.Retracts() {
		f.retractor = c.newChanger(ctx, c.retracting)
	}
	if c.Merges() {
		f.mergingIn = make([]reflect.Value, c.merge.leading+1)
	}
	return f
}

// New returns an empty accumulator.
func (f *Folder) New() Accumulator { return Accumulator{reflect.New(f.state.goType)} }

// Skips reports whether a row has a NULL that the function cannot take.
func (f *Folder) Skips(args []*vec.Vector, row int) bool { return f.adder.skips(args, row) }

// Add takes in a row that is not skipped.
func (f *Folder) Add(a Accumulator, args []*vec.Vector, row int) error {
	return f.change(f.adder, a, args, row)
}

// Retract takes such a row out.
func (f *Folder) Retract(a Accumulator, args []*vec.Vector, row int) error {
	return f.change(f.retractor, a, args, row)
}

func (f *Folder) change(c changer, a Accumulator, args []*vec.Vector, row int) error {
	return f.run(f.lifetime, func() error {
		if f.lifetime.Err() != nil {
			return context.Cause(f.lifetime)
		}
		if c.direct != nil {
			c.direct(a, args, row)
			return nil
		}
		if err := c.load(args, row); err != nil {
			return err
		}
		c.in[0] = a.pointer
		_, err := c.invoke()
		return err
	})
}

// Merge adds the rows of from to into, and leaves from as it was. If the function cannot merge, into must be empty.
func (f *Folder) Merge(into, from Accumulator) error {
	if !f.Merges() {
		copied, err := f.Append(nil, from)
		if err != nil {
			return err
		}
		return f.Decode(copied, into)
	}
	return f.run(f.lifetime, func() error {
		f.mergingIn[0], f.mergingIn[len(f.mergingIn)-1] = into.pointer, from.pointer
		_, err := f.merge.call(f.adder.ctx, f.mergingIn)
		return err
	})
}

// Result returns an accumulator's value.
func (f *Folder) Result(a Accumulator) (value vec.Value, err error) {
	err = f.run(f.lifetime, func() error {
		if f.directResult != nil {
			value = f.directResult(a)
			return nil
		}
		f.resultIn[0] = a.pointer
		results, err := f.result.call(f.adder.ctx, f.resultIn)
		if err == nil {
			value, err = f.out.value(results[0])
		}
		return err
	})
	return value, err
}

// Size estimates an accumulator's bytes.
func (f *Folder) Size(a Accumulator) int { return f.state.size(a) }

// Append adds an accumulator's encoding to b.
func (f *Folder) Append(b []byte, a Accumulator) ([]byte, error) {
	err := f.run(f.lifetime, func() (err error) {
		b, err = f.state.append(b, a)
		return err
	})
	return b, err
}

// Decode is the inverse of [Folder.Append].
func (f *Folder) Decode(b []byte, a Accumulator) error {
	return f.run(f.lifetime, func() error { return f.state.decode(b, a) })
}
