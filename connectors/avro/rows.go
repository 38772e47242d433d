package avro

import (
	"errors"
	"reflect"

	av "github.com/twmb/avro"
	"github.com/twmb/avro/atype"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// The fields of Debezium's envelope.
const (
	before = iota
	after
	operation
)

// recordType returns what one Avro value holds.
func (t *table) recordType(fields []changelog.Field) types.Type {
	row := types.Row(fields...)
	if !t.changes {
		return row
	}
	return types.Row(changelog.Field{Name: "before", Type: row}, changelog.Field{Name: "after", Type: row}, changelog.Field{Name: "op", Type: types.String})
}

// datum is the Go value that the library reads or writes, one row after another.
type datum struct {
	*record
	changes bool
	pointer any // to the value
	value   reflect.Value
	// optional says that the value is a pointer, since the schema allows null in place of a record.
	optional bool
	// lone says that the schema is no record, but the type of a table's only column. The value is then that one field.
	lone bool
}

func (t *table) newDatum(schema *av.Schema, fields []changelog.Field, writing bool) (d datum, err error) {
	root := schema.Root()
	if root.Type == atype.Union {
		branch, nullable, err := soleBranch(root)
		if err != nil {
			return d, err
		}
		if branch.Type == atype.Record {
			root, d.optional = branch, nullable
		}
	}
	if d.changes, d.lone = t.changes, root.Type != atype.Record; d.lone {
		if len(t.fields) != 1 || t.changes {
			return d, errors.New("the schema is not that of a record")
		}
		root = &av.SchemaNode{Fields: []av.SchemaField{{Name: t.fields[0].Name, Type: *root}}}
		fields = t.fields
	}
	if d.record, err = (&binder{writing: writing}).record(root, t.recordType(fields).Fields); err != nil {
		return d, err
	}
	goType := d.goType
	if d.optional {
		goType = reflect.PointerTo(goType)
	}
	d.value = reflect.New(goType).Elem()
	if d.pointer = d.value.Addr().Interface(); d.lone {
		d.pointer = d.value.Field(0).Addr().Interface()
	}
	return d, nil
}

// rowReader adds to a batch what the library has decoded.
type rowReader struct {
	datum
	// schema decodes into the datum.
	schema *av.Schema
}

// newRowReader returns a reader for some fields of values that were written with a schema.
func (t *table) newRowReader(written *av.Schema, fields []changelog.Field) (r *rowReader, err error) {
	r = &rowReader{schema: written}
	shape := written
	if t.given && written != t.schema {
		if r.schema, err = av.Resolve(written, t.schema); err != nil {
			return nil, err
		}
		shape = t.schema
	}
	r.datum, err = t.newDatum(shape, fields, false)
	return r, err
}

// addTo may leave part of a change in the batch after an error.
func (r *rowReader) addTo(b *vec.Batch) error {
	from := r.value
	if r.optional {
		if from = from.Elem(); !from.IsValid() {
			return nil
		}
	}
	if r.changes {
		return r.addChange(from, b)
	}
	for i, values := range b.Columns {
		v, err := r.get(from, i)
		if err != nil {
			return err
		}
		values.Append(v)
	}
	b.EndRow(changelog.Insert)
	return nil
}

func (r *rowReader) addChange(envelope reflect.Value, b *vec.Batch) error {
	add := func(kind changelog.Kind, field int) error {
		row, err := r.get(envelope, field)
		switch {
		case err != nil:
			return err
		case row.IsNull() && field == before:
			return badValue(`the message's "before" is missing or null; in PostgreSQL, give the table REPLICA IDENTITY FULL`)
		case row.IsNull():
			return badValue(`the message's "after" is missing or null`)
		}
		for i, item := range vec.Items(row.Text()) {
			b.Columns[i].Append(item)
		}
		b.EndRow(kind)
		return nil
	}
	op, err := r.get(envelope, operation)
	switch name := op.Text(); {
	case err != nil:
		return err
	case name == "c" || name == "r":
		return add(changelog.Insert, after)
	case name == "d":
		return add(changelog.Delete, before)
	case name != "u":
		return badValue(`unknown "op" value %s: want c, r, u or d`, diag.Quote(name))
	}
	if err := add(changelog.UpdateBefore, before); err != nil {
		return err
	}
	return add(changelog.UpdateAfter, after)
}

// rowWriter gives the library a change to encode.
type rowWriter struct {
	datum
	packed []byte
}

func (t *table) newRowWriter() (*rowWriter, error) {
	d, err := t.newDatum(t.schema, t.fields, true)
	return &rowWriter{datum: d}, err
}

// load makes the datum one change of a batch. An update is written as a delete and an insert.
func (w *rowWriter) load(b *vec.Batch, row int) error {
	to := w.value
	if w.optional {
		to = pointee(to)
	}
	if w.changes {
		return w.loadChange(to, b, row)
	}
	for i, values := range b.Columns {
		if err := w.set(to, i, values.Get(row)); err != nil {
			return err
		}
	}
	return nil
}

func (w *rowWriter) loadChange(to reflect.Value, b *vec.Batch, row int) error {
	w.packed = w.packed[:0]
	for _, values := range b.Columns {
		w.packed = vec.AppendItem(w.packed, values.Get(row))
	}
	packed := vec.StringValue(vec.View(w.packed))
	envelope := [...]vec.Value{after: packed, operation: vec.StringValue("c")}
	if b.Kind(row).Retracts() {
		envelope = [...]vec.Value{before: packed, operation: vec.StringValue("d")}
	}
	for i, v := range envelope {
		if err := w.set(to, i, v); err != nil {
			return err
		}
	}
	return nil
}
