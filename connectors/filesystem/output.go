package filesystem

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/vec"
)

// into runs decode with an output that adds a file's own columns, keeps its progress, and names the file in errors.
func (r *reading) into(f file, p *progress, decode func(connectors.Output) error) error {
	out := &fileOutput{reading: r, path: f.path, progress: p, constants: make([]*vec.Vector, len(r.columns))}
	for i, position := range r.columns {
		if slices.Contains(r.stored, position) {
			continue
		}
		column := &r.Columns[position]
		value, err := r.constant(f, column)
		if err != nil {
			return out.name(err)
		}
		out.constants[i] = vec.New(column.Type, 1)
		out.constants[i].Append(value)
	}
	err := decode(out)
	if err == nil || out.stopped || errors.Is(err, context.Canceled) {
		return err
	}
	return out.name(err)
}

func (r *reading) constant(f file, column *connectors.Column) (vec.Value, error) {
	if column.Metadata != "" {
		return metadataOf(f, column, r.Zone)
	}
	return r.partitionOf(f.absolute, column)
}

type fileOutput struct {
	*reading
	path     string
	progress *progress
	// constants has the value of each column that is not inside the file, repeated for the longest batch so far.
	constants []*vec.Vector
	stopped   bool
}

func (o *fileOutput) name(err error) error { return fmt.Errorf("%s: %w", o.path, err) }

func (o *fileOutput) Reject(reason error) {
	if o.progress == nil || o.progress.skip == 0 {
		o.out.Reject(o.name(reason))
	}
}

func (o *fileOutput) Emit(decoded connectors.Batch) error {
	b := vec.Handle(decoded).Batch()
	if p := o.progress; p != nil && p.skip > 0 {
		skipped := min(p.skip, int64(b.Len))
		if p.skip -= skipped; skipped == int64(b.Len) {
			return nil
		}
		b = b.Slice(int(skipped), b.Len)
	}
	if stored := b.Columns; len(stored) < len(o.columns) {
		b = &vec.Batch{Len: b.Len, Kinds: b.Kinds, Columns: make([]*vec.Vector, len(o.columns))}
		for i, constant := range o.constants {
			if constant == nil {
				b.Columns[i], stored = stored[0], stored[1:]
				continue
			}
			if constant.Len() < b.Len {
				o.constants[i] = constant.Take(make([]int32, b.Len))
			}
			b.Columns[i] = o.constants[i].Slice(0, b.Len)
		}
	}
	err := o.emit(connectors.Batch(vec.NewHandle(b, o.fields)))
	o.stopped = err != nil
	return err
}

func (o *fileOutput) emit(b connectors.Batch) error {
	if o.progress == nil {
		return o.out.Emit(b)
	}
	o.progress.rows += int64(b.Len())
	return o.out.EmitAt(o.ledger.note(o.progress), b)
}
