package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
)

// lookupAccess returns the way to look up a connector's source, or nil if it has none.
func lookupAccess(source connectors.Source, planned *plan.Source, retrier retrier) *plan.LookupAccess {
	keyed, ok := source.(connectors.LookupSource)
	if !ok {
		return nil
	}
	_, only := source.(connectors.LookupOnly)
	return &plan.LookupAccess{Only: only, Open: func(ctx context.Context, key, columns []int) (plan.Finder, error) {
		f := &finder{
			ctx: ctx, retrier: retrier, doing: "looking up the table " + diag.Quote(planned.Name),
			key: fieldsAt(planned.Fields, key), columns: fieldsAt(planned.Fields, columns),
		}
		return f, f.call(func() (err error) {
			f.lookup, err = keyed.OpenLookup(ctx, slices.Clone(key), slices.Clone(columns))
			return err
		})
	}}
}

func fieldsAt(fields []changelog.Field, positions []int) []changelog.Field {
	picked := make([]changelog.Field, len(positions))
	for i, position := range positions {
		picked[i] = fields[position]
	}
	return picked
}

// finder holds a connector's lookup to its contract, since the join relies on that.
type finder struct {
	lookup       connectors.Lookup
	ctx          context.Context
	retrier      retrier
	doing        string
	key, columns []changelog.Field
}

func (f *finder) Find(keys *vec.Batch) (*vec.Batch, error) {
	var found connectors.Batch
	err := f.call(func() (err error) {
		found, err = f.lookup.Find(connectors.Batch(vec.NewHandle(keys, f.key)))
		return err
	})
	rows := vec.Handle(found).Batch()
	if err != nil || rows == nil {
		return &vec.Batch{}, err
	}
	return rows, f.named(f.check(rows, found.Fields()))
}

func (f *finder) check(rows *vec.Batch, fields []changelog.Field) error {
	if err := checkFields(fields, f.columns); err != nil {
		return err
	}
	for _, kind := range rows.Kinds {
		if kind != changelog.Insert {
			return fmt.Errorf("its connector gave a %s, but a lookup gives only inserts", kind)
		}
	}
	return nil
}

func (f *finder) call(call func() error) error {
	if err := f.retrier.do(f.ctx, f.doing, call); err != nil {
		return outside{f.named(err)}
	}
	return nil
}

func (f *finder) Close() error { return f.named(f.lookup.Close()) }

func (f *finder) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", f.doing, err)
}
