package kafka

import (
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// decoder makes batches of records. A value may hold any number of changes, each of which gets its record's key and metadata.
type decoder struct {
	upsert     bool
	fields     []changelog.Field
	origins    []origin // of each field
	key, value partDecoder

	current *kgo.Record // the one being decoded
	// owners holds the record of each change, and keyRows its row among the keys.
	owners  []*kgo.Record
	keyRows []int32
	rejects []error
	headers headerPacker
}

// origin says where a column's values come from: a part, at a position of its format's, or else the record itself.
type origin struct {
	part     *partDecoder
	position int
	metadata metadata
	convert  conversion // nil for a physical column
}

// partDecoder reads some columns of a key or a value.
type partDecoder struct {
	connectors.MessageDecoder // nil if the part is not read
	positions                 []int
	fields                    []changelog.Field
	batch                     *vec.Batch
}

func newDecoder(ctx context.Context, t *table, columns []int) (*decoder, error) {
	d := &decoder{upsert: t.upsert}
	for _, column := range columns {
		o, err := d.originOf(t, column)
		if err != nil {
			return nil, err
		}
		if o.part != nil {
			o.part.positions = append(o.part.positions, o.position)
		}
		d.fields, d.origins = append(d.fields, t.Columns[column].Field), append(d.origins, o)
	}
	d.value.open(ctx, &t.value, func(err error) { d.rejects = append(d.rejects, d.place("value", err)) })
	if len(d.key.positions) > 0 || t.upsert {
		d.key.open(ctx, &t.key, func(err error) { d.rejects = append(d.rejects, d.place("key", err)) })
	}
	return d, nil
}

// originOf takes a column that is in both parts from the value. But an upsert takes it from the key, as a delete must.
func (d *decoder) originOf(t *table, column int) (o origin, err error) {
	inKey, inValue := slices.Index(t.key.columns, column), slices.Index(t.value.columns, column)
	switch {
	case inKey >= 0 && (t.upsert || inValue < 0):
		return origin{part: &d.key, position: inKey}, nil
	case inValue >= 0:
		return origin{part: &d.value, position: inValue}, nil
	}
	if o.metadata, o.convert, err = t.bindMetadata(t.Columns[column]); o.metadata.of == nil {
		o.part, o.position = &d.value, len(t.value.fields)+o.metadata.position
	}
	return o, err
}

func (p *partDecoder) open(ctx context.Context, of *part, reject func(error)) {
	slices.Sort(p.positions)
	p.positions = slices.Compact(p.positions)
	all := slices.Concat(of.fields, of.metadata)
	for _, position := range p.positions {
		p.fields = append(p.fields, all[position])
	}
	p.MessageDecoder = of.codec.NewDecoder(ctx, p.positions, reject)
}

// read adds the changes of a message, and returns how many there were.
func (p *partDecoder) read(message []byte) (int, error) {
	before := p.batch.Len
	err := p.Decode(message, connectors.Batch(vec.NewHandle(p.batch, p.fields)))
	return p.batch.Len - before, err
}

func (p *partDecoder) addNulls(kind changelog.Kind) {
	for _, values := range p.batch.Columns {
		values.Append(vec.Null)
	}
	p.batch.EndRow(kind)
}

func (d *decoder) place(part string, err error) error {
	r := d.current
	return fmt.Errorf("%v, offset %d: in the %s: %w", partitionID{r.Topic, r.Partition}, r.Offset, part, err)
}

// decode gives a chunk the changes of its records, up to the first bad one.
func (d *decoder) decode(c *chunk) {
	d.value.batch = vec.NewBatch(types.Of(d.value.fields), len(c.records))
	d.key.batch = vec.NewBatch(types.Of(d.key.fields), len(c.records))
	d.owners, d.keyRows, d.rejects = d.owners[:0], d.keyRows[:0], nil
	for _, r := range c.records {
		if d.current = r; r.Attrs.IsControl() {
			continue
		}
		if c.fault = d.add(r); c.fault != nil {
			c.next = r.Offset
			break
		}
	}
	if c.fault != nil && d.current == c.records[0] {
		return
	}
	if b, err := d.assemble(); err != nil {
		c.fault = fmt.Errorf("%v: %w", c.partition.partitionID, err)
	} else {
		c.batch, c.rejects = new(connectors.Batch(vec.NewHandle(b, d.fields))), d.rejects
	}
}

func (d *decoder) add(r *kgo.Record) error {
	if d.key.MessageDecoder != nil {
		if usable, err := d.addKey(r.Key); err != nil {
			return d.place("key", err)
		} else if !usable {
			return nil
		}
	}
	changes := 1
	if d.upsert && r.Value == nil {
		d.value.addNulls(changelog.Delete)
	} else if n, err := d.value.read(r.Value); err != nil {
		return d.place("value", err)
	} else {
		changes = n
	}
	for range changes {
		d.owners, d.keyRows = append(d.owners, r), append(d.keyRows, int32(d.key.batch.Len-1))
	}
	return nil
}

// addKey adds one row to the keys, unless the record is an upsert whose key the format has passed over.
func (d *decoder) addKey(key []byte) (usable bool, _ error) {
	if d.upsert && key == nil {
		return false, diag.Errorf(diag.ErrBadValue, "an upsert-kafka record needs a key, but this has none")
	}
	switch n, err := d.key.read(key); {
	case err != nil:
		return false, err
	case n > 1:
		return false, diag.Errorf(diag.ErrBadValue, "want one row, not %d", n)
	case n == 0 && d.upsert:
		return false, nil
	case n == 0:
		d.key.addNulls(changelog.Insert)
	}
	return true, nil
}

func (d *decoder) assemble() (_ *vec.Batch, err error) {
	b := &vec.Batch{Len: d.value.batch.Len, Kinds: d.value.batch.Kinds, Columns: make([]*vec.Vector, len(d.fields))}
	if d.upsert {
		b.Kinds = slices.Repeat([]changelog.Kind{changelog.UpdateAfter}, b.Len)
		for row, kind := range d.value.batch.Kinds {
			b.Kinds[row] = max(kind, changelog.UpdateAfter)
		}
	}
	for i := range d.origins {
		o := &d.origins[i]
		if b.Columns[i] = d.gather(o); o.convert != nil {
			if b.Columns[i], err = o.convert(b.Columns[i]); err != nil {
				return nil, err
			}
		}
	}
	return b, nil
}

func (d *decoder) gather(o *origin) *vec.Vector {
	if o.part == nil {
		values := vec.New(o.metadata.t, len(d.owners))
		for _, r := range d.owners {
			values.Append(o.metadata.of(r, &d.headers))
		}
		return values
	}
	values := o.part.batch.Columns[slices.Index(o.part.positions, o.position)]
	if o.part == &d.key {
		return values.Take(d.keyRows)
	}
	return values
}
