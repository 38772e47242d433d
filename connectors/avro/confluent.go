package avro

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
)

// A message starts with a zero byte, and then the number of its schema in four bytes.
const (
	magicByte  = 0
	headerSize = 5
)

// registryCodec has messages whose schemas are in a Confluent Schema Registry.
type registryCodec struct {
	*table
	registry *registry
	subject  string
	// registers adds the schema to the subject, where it must otherwise be already.
	registers bool
}

func newRegistryCodec(config connectors.FormatConfig, changes bool) (_ connectors.MessageCodec, err error) {
	options, prefix := config.Options, config.Prefix
	c := &registryCodec{subject: config.Subject}
	c.registers = options.Bool(prefix+"auto.register.schemas", options.Bool(prefix+"properties.auto.register.schemas", true))
	if subject, given := lookupEither(options, prefix, "subject"); given {
		c.subject = subject
	}
	if config.Writing && c.subject == "" {
		return nil, diag.Errorf(diag.ErrInvalid, "the option '%ssubject' is missing", prefix)
	}
	if c.registry, err = newRegistry(options, prefix); err != nil {
		return nil, err
	}
	if c.table, err = newTable(config, changes); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *registryCodec) NewDecoder(ctx context.Context, columns []int, reject func(error)) connectors.MessageDecoder {
	fields, readers := c.pick(columns), map[uint32]*rowReader{}
	open := func(message []byte) (_ *rowReader, body []byte, err error) {
		if len(message) < headerSize || message[0] != magicByte {
			return nil, nil, badValue("the message %s does not start with the number of a schema", diag.Quote(string(message)))
		}
		id := binary.BigEndian.Uint32(message[1:])
		r := readers[id]
		if r == nil {
			if r, err = c.fetchReader(ctx, id, fields); err != nil {
				return nil, nil, fmt.Errorf("schema %d: %w", id, err)
			}
			readers[id] = r
		}
		return r, message[headerSize:], nil
	}
	return &messageDecoder{table: c.table, open: open, reject: reject}
}

func (c *registryCodec) fetchReader(ctx context.Context, id uint32, fields []changelog.Field) (*rowReader, error) {
	written, err := c.registry.fetch(ctx, id)
	if err != nil {
		return nil, err
	}
	r, err := c.newRowReader(written, fields)
	if err != nil {
		return nil, fmt.Errorf("it does not fit the table: %w", err)
	}
	return r, nil
}

func (c *registryCodec) NewEncoder(ctx context.Context) connectors.MessageEncoder {
	var header []byte
	return c.newMessageEncoder(false, func() ([]byte, error) {
		if header != nil {
			return header, nil
		}
		id, err := c.registry.identify(ctx, c.subject, c.schema, c.registers)
		if err != nil {
			return nil, fmt.Errorf("the subject %s: %w", diag.Quote(c.subject), err)
		}
		header = binary.BigEndian.AppendUint32([]byte{magicByte}, id)
		return header, nil
	})
}
