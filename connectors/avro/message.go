package avro

import (
	"errors"

	av "github.com/twmb/avro"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

type messageDecoder struct {
	*table
	// open returns the reader for a message, and the part of the message that is for it.
	open   func(message []byte) (*rowReader, []byte, error)
	json   bool
	reject func(error)
}

func (d *messageDecoder) Decode(message []byte, into connectors.Batch) error {
	if message == nil || len(message) == 0 && d.changes {
		return nil
	}
	b := vec.Handle(into).Batch()
	rows := b.Len
	err := d.decode(message, b)
	if err != nil {
		b.Truncate(rows)
	}
	if d.lenient && errors.Is(err, diag.ErrBadValue) {
		d.reject(err)
		return nil
	}
	return err
}

func (d *messageDecoder) decode(message []byte, b *vec.Batch) error {
	r, body, err := d.open(message)
	if err != nil {
		return err
	}
	var rest []byte
	if d.json {
		err = r.schema.DecodeJSON(body, r.pointer, av.SkipUnknown())
	} else {
		rest, err = r.schema.Decode(body, r.pointer, av.SkipUnknown(), av.AliasInput())
	}
	switch {
	case err != nil:
		err = badValue("the message does not follow its Avro schema: %w", err)
	case len(rest) > 0:
		err = badValue("the message does not follow its Avro schema: %d bytes are left over", len(rest))
	default:
		err = r.addTo(b)
	}
	if err != nil {
		r.value.SetZero() // so that nothing of this message gets into the next
	}
	return err
}

type messageEncoder struct {
	*rowWriter
	schema *av.Schema
	json   bool
	// header returns what every message starts with.
	header func() ([]byte, error)
	buffer []byte // never nil, so that an empty message is not absent
	fault  error
}

func (t *table) newMessageEncoder(json bool, header func() ([]byte, error)) *messageEncoder {
	w, err := t.newRowWriter()
	return &messageEncoder{rowWriter: w, schema: t.schema, json: json, header: header, buffer: []byte{}, fault: err}
}

func (e *messageEncoder) Encode(b connectors.Batch, row int) ([]byte, error) {
	if e.fault != nil {
		return nil, e.fault
	}
	header, err := e.header()
	if err != nil {
		return nil, err
	}
	if err := e.load(vec.Handle(b).Batch(), row); err != nil {
		return nil, err
	}
	e.buffer = append(e.buffer[:0], header...)
	var message []byte
	if e.json {
		message, err = e.schema.AppendEncodeJSON(e.buffer, e.pointer, av.TaggedUnions())
	} else {
		message, err = e.schema.AppendEncode(e.buffer, e.pointer)
	}
	if err != nil {
		return nil, badValue("%w", err)
	}
	e.buffer = message
	return message, nil
}
