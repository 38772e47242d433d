package gofunc

import (
	"context"
	"errors"
	"reflect"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// mostRowBytes bounds the rows of one call, so that an iterator without an end spares the host's memory.
const mostRowBytes = 64 << 20

// Table gives any number of rows for each row. Its Call gives them as one ARRAY, to be unnested,
// so that what the planner does for a volatile value it also does for them.
type Table struct{ rowwise }

// NewTable takes a func([context.Context,] arguments...) (rows[, error]), where rows is as [rowsOf] describes.
func NewTable(name string, fn any, options Options) (*Table, error) {
	f := &Table{rowwise{named: named{name}, deterministic: options.Deterministic}}
	var err error
	if f.signature, err = functionSignature(fn); err != nil {
		return nil, f.refuse(err)
	}
	var many rows
	if len(f.signature.results) == 1 {
		many = rowsOf(f.signature.results[0])
	}
	if many.each == nil {
		return nil, f.refuse(errors.New("it must return a []Row, an iter.Seq[Row] or an iter.Seq2[Row, error], and may also return an error"))
	}
	out, err := newOutput(many.element, options)
	f.sqlType = types.Array(out.sqlType)
	f.value = func(ctx context.Context, result reflect.Value) (vec.Value, error) {
		packed, err := many.pack(ctx, result, out)
		return vec.StringValue(packed), err
	}
	return f, f.refuse(err)
}

// Usage implements [Function].
func (f *Table) Usage() string {
	return f.name + " is a table function, which stands in FROM, as in LATERAL TABLE(" + f.name + "(...))"
}

// rows is a Go type that holds or yields rows.
type rows struct {
	element reflect.Type
	// each stops at the first error, its own or that of visit.
	each func(all reflect.Value, visit func(reflect.Value) error) error
}

// rowsOf recognises a []Row, an iter.Seq[Row] and an iter.Seq2[Row, error]. For another type it returns zero.
func rowsOf(t reflect.Type) rows {
	switch isFunc := t.Kind() == reflect.Func; {
	case t.Kind() == reflect.Slice:
		return rows{t.Elem(), eachElement}
	case isFunc && t.CanSeq(), isFunc && t.CanSeq2() && t.In(0).In(1) == errorType:
		return rows{t.In(0).In(0), eachYielded}
	}
	return rows{}
}

func eachElement(all reflect.Value, visit func(reflect.Value) error) (err error) {
	for i := 0; i < all.Len() && err == nil; i++ {
		err = visit(all.Index(i))
	}
	return err
}

func eachYielded(all reflect.Value, visit func(reflect.Value) error) error {
	switch {
	case all.IsNil():
	case all.Type().CanSeq():
		for row := range all.Seq() {
			if err := visit(row); err != nil {
				return err
			}
		}
	default:
		for row, fault := range all.Seq2() {
			if err := asError(fault); err != nil {
				return err
			}
			if err := visit(row); err != nil {
				return err
			}
		}
	}
	return nil
}

// pack returns the rows as the items of an ARRAY.
func (r rows) pack(ctx context.Context, all reflect.Value, out output) (string, error) {
	var packed []byte
	err := r.each(all, func(row reflect.Value) error {
		value, err := out.value(row)
		if err != nil {
			return err
		}
		if packed = vec.AppendItem(packed, value); len(packed) > mostRowBytes {
			return diag.Errorf(diag.ErrLimit, "one call gave more than %d MiB of rows", mostRowBytes>>20)
		}
		return ctx.Err()
	})
	return vec.View(packed), err
}
