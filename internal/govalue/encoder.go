package govalue

import (
	"reflect"
	"slices"
	"sync"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Encoder turns rows of type T into batches. It is safe for concurrent use.
type Encoder[T any] struct {
	fields  []changelog.Field
	all     []int
	plans   []valueIn
	split   splitter // for rows that are slices or maps
	layout  *layout  // for the others
	kernels []kernel
	spare   sync.Pool // of batches
	copies  sync.Pool // of *[]T
}

// NewEncoder plans the conversion to these columns. The error matches [diag.ErrInvalid].
func NewEncoder[T any](fields []changelog.Field) (*Encoder[T], error) {
	rowType := reflect.TypeFor[T]()
	e := &Encoder[T]{fields: fields, split: planSplit(rowType, fields)}
	for i := range fields {
		e.all = append(e.all, i)
	}
	if e.split != nil {
		for _, field := range fields {
			e.plans = append(e.plans, planDynamicIn(field))
		}
		return e, nil
	}
	var err error
	if e.layout, err = newLayout(rowType, fields); err != nil {
		return nil, diag.Errorf(diag.ErrInvalid, "%w", err)
	}
	for i, m := range e.layout.members {
		plan, err := planIn(m.goType, fields[i])
		if err != nil {
			return nil, diag.Errorf(diag.ErrInvalid, "%s: %w", e.layout.describe(i), err)
		}
		kernel, _ := e.layout.kernels(i)
		e.plans, e.kernels = append(e.plans, plan), append(e.kernels, kernel)
	}
	return e, nil
}

// Encode returns the rows as a batch of inserts, which shares nothing with them that can change.
// The error matches [diag.ErrBadValue].
func (e *Encoder[T]) Encode(rows []T) (*vec.Batch, error) { return e.EncodeOnly(rows, e.all) }

// EncodeOnly is [Encoder.Encode] for just some distinct columns. The others are NULL, whatever the rows hold.
func (e *Encoder[T]) EncodeOnly(rows []T, columns []int) (*vec.Batch, error) {
	return e.fill(e.newBatch(), rows, columns)
}

// Lend is [Encoder.Encode] into a batch that an earlier caller may have given back.
func (e *Encoder[T]) Lend(rows []T) (*vec.Batch, error) {
	b, ok := e.spare.Get().(*vec.Batch)
	if !ok {
		b = e.newBatch()
	}
	return e.fill(b, rows, e.all)
}

// GiveBack takes a batch from [Encoder.Lend], to which nothing refers any more.
func (e *Encoder[T]) GiveBack(b *vec.Batch) { e.spare.Put(b) }

func (e *Encoder[T]) newBatch() *vec.Batch {
	b, vectors := &vec.Batch{Columns: make([]*vec.Vector, len(e.fields))}, make([]vec.Vector, len(e.fields))
	for i, field := range e.fields {
		b.Columns[i], vectors[i].Layout = &vectors[i], vec.LayoutOf(field.Type)
	}
	return b
}

func (e *Encoder[T]) fill(b *vec.Batch, rows []T, columns []int) (*vec.Batch, error) {
	b.Len = len(rows)
	partial := len(columns) < len(e.fields)
	for i, vector := range b.Columns {
		vector.Resize(len(rows))
		if partial && !slices.Contains(columns, i) {
			vector.Nulls = slices.Repeat([]bool{true}, len(rows))
		}
	}
	if row, err := e.byRun(rows, columns, b); err != nil {
		if len(rows) > 1 {
			err = within(err, "row %d of %d", row+1, len(rows))
		}
		return nil, diag.Errorf(diag.ErrBadValue, "%w", err)
	}
	return b, nil
}

// byRun fills a batch from copies of the rows, a run at a time. Reflection on the rows themselves would move
// them to the heap, which costs a caller with a single row an allocation. With an error it returns the row at fault.
func (e *Encoder[T]) byRun(rows []T, columns []int, b *vec.Batch) (row int, err error) {
	run, ok := e.copies.Get().(*[]T)
	if !ok {
		run = new([]T)
	}
	defer e.copies.Put(run)
	for start := 0; start < len(rows); start += vec.BatchSize {
		if *run = append((*run)[:0], rows[start:min(start+vec.BatchSize, len(rows))]...); e.split != nil {
			row, err = e.byRow(*run, start, columns, b)
		} else {
			row, err = e.byColumn(*run, start, columns, b)
		}
		if err != nil {
			return start + row, err
		}
	}
	return 0, nil
}

// byRow fills a batch, from a position on, with slices or maps.
func (e *Encoder[T]) byRow(rows []T, start int, columns []int, b *vec.Batch) (int, error) {
	scratch := make([]any, len(e.fields))
	for i := range rows {
		values, err := e.split(reflect.ValueOf(&rows[i]).Elem(), scratch)
		if err != nil {
			return i, err
		}
		for _, column := range columns {
			value, err := e.plans[column](reflect.ValueOf(values[column]))
			if err != nil {
				return i, within(err, "column %q", e.fields[column].Name)
			}
			b.Columns[column].Set(start+i, value)
		}
	}
	return 0, nil
}

// byColumn is [Encoder.byRow] for structs and plain values.
func (e *Encoder[T]) byColumn(rows []T, start int, columns []int, b *vec.Batch) (int, error) {
	for i := 0; e.layout.indirect && i < len(rows); i++ {
		if !recordAt(e.layout, rows, i).IsValid() {
			return i, errNilRow
		}
	}
	for _, column := range columns {
		vector, m := b.Columns[column], &e.layout.members[column]
		part := vector
		if len(rows) < b.Len {
			part = vector.Slice(start, start+len(rows))
		}
		if kernel := e.kernels[column]; kernel != nil && kernel(cellsOf(e.layout, rows, column), part) {
			continue
		}
		for i := range rows {
			value, err := e.plans[column](m.in(recordAt(e.layout, rows, i)))
			if err != nil {
				return i, within(err, "%s", e.layout.describe(column))
			}
			vector.Set(start+i, value)
		}
	}
	return 0, nil
}
