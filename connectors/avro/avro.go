// Package avro holds the formats 'avro', 'avro-confluent' and 'debezium-avro-confluent'.
package avro

import (
	"context"
	"fmt"

	av "github.com/twmb/avro"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
)

// Formats returns the formats, to pass to a connector. All have messages, and 'avro' has files too.
func Formats() []connectors.Format {
	return []connectors.Format{
		{Name: "avro", NewCodec: newFileCodec, NewMessageCodec: newBareCodec},
		{Name: "avro-confluent", NewMessageCodec: func(config connectors.FormatConfig) (connectors.MessageCodec, error) {
			return newRegistryCodec(config, false)
		}},
		{Name: "debezium-avro-confluent", NewMessageCodec: func(config connectors.FormatConfig) (connectors.MessageCodec, error) {
			return newRegistryCodec(config, true)
		}},
	}
}

// table is what the formats have in common.
type table struct {
	fields []changelog.Field
	// changes says that rows are in Debezium's envelope.
	changes bool
	// schema is the one that is written. If the options have given it, what is read is resolved to it too.
	schema  *av.Schema
	given   bool
	lenient bool
}

func newTable(config connectors.FormatConfig, changes bool) (*table, error) {
	options, prefix := config.Options, config.Prefix
	t := &table{fields: config.Fields, changes: changes, lenient: options.Bool(prefix+"ignore-parse-errors", false)}
	derive := deriver{legacy: options.Bool(prefix+"timestamp_mapping.legacy", true)}
	text, given := lookupEither(options, prefix, "schema")
	var err error
	if t.given = given; given {
		if t.schema, err = av.Parse(text, rawDecimals()); err != nil {
			return nil, diag.Errorf(diag.ErrInvalid, "'%sschema' is not an Avro schema: %w", prefix, err)
		}
	} else if t.schema, err = derive.schema(t.recordType(t.fields)); err != nil {
		return nil, diag.Errorf(diag.ErrInvalid, "the table has no Avro schema: %w", err)
	}
	if config.Writing {
		_, err = t.newRowWriter()
	} else {
		_, err = t.newRowReader(t.schema, t.fields)
	}
	if err != nil {
		return nil, diag.Errorf(diag.ErrInvalid, "the table does not fit '%sschema': %v", prefix, err)
	}
	return t, nil
}

// lookupEither returns an option by its name, or by the older one that starts with "schema-registry.".
func lookupEither(options *connectors.Options, prefix, key string) (string, bool) {
	older, hasOlder := options.Lookup(prefix + "schema-registry." + key)
	if value, ok := options.Lookup(prefix + key); ok {
		return value, true
	}
	return older, hasOlder
}

func (t *table) Mode() changelog.Mode {
	if t.changes {
		return changelog.Retract
	}
	return changelog.Append
}

func (t *table) pick(columns []int) (fields []changelog.Field) {
	for _, column := range columns {
		fields = append(fields, t.fields[column])
	}
	return fields
}

// bareCodec has messages that do not say what their schema is.
type bareCodec struct {
	*table
	json bool
}

func newBareCodec(config connectors.FormatConfig) (connectors.MessageCodec, error) {
	json := config.Options.Choice(config.Prefix+"encoding", "binary", "json") == "json"
	t, err := newTable(config, false)
	if err != nil {
		return nil, err
	}
	return &bareCodec{t, json}, nil
}

func (c *bareCodec) NewDecoder(_ context.Context, columns []int, reject func(error)) connectors.MessageDecoder {
	rows, err := c.newRowReader(c.schema, c.pick(columns))
	return &messageDecoder{
		table: c.table, reject: reject, json: c.json,
		open: func(message []byte) (*rowReader, []byte, error) { return rows, message, err },
	}
}

func (c *bareCodec) NewEncoder(context.Context) connectors.MessageEncoder {
	return c.newMessageEncoder(c.json, func() ([]byte, error) { return nil, nil })
}

func badValue(format string, args ...any) error {
	return diag.Errorf(diag.ErrBadValue, format, args...)
}

func inField(name string, err error) error { return fmt.Errorf("field %s: %w", diag.Quote(name), err) }
