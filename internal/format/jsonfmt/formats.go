// Package jsonfmt holds the json format and the change-data formats that are built on it.
package jsonfmt

import (
	"errors"
	"fmt"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/format/option"
	"github.com/freshet-sql/freshet/internal/format/scalar"
	"github.com/freshet-sql/freshet/internal/format/stream"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Formats returns json, debezium-json, canal-json and maxwell-json.
func Formats() []connectors.Format {
	return []connectors.Format{
		newFormat("json", newJSON, nil),
		newFormat("debezium-json", newDebezium, debeziumMetadata()),
		newFormat("canal-json", newCanal, canalMetadata()),
		newFormat("maxwell-json", newMaxwell, maxwellMetadata()),
	}
}

func newFormat(name string, fit func(connectors.FormatConfig) (*dialect, error), offered []metadata) connectors.Format {
	return connectors.Format{
		Name: name, Metadata: describe(offered),
		NewCodec: func(config connectors.FormatConfig) (connectors.Codec, error) {
			d, err := fit(config)
			if err != nil {
				return nil, err
			}
			return d.fileCodec(), nil
		},
		NewMessageCodec: func(config connectors.FormatConfig) (connectors.MessageCodec, error) {
			d, err := fit(config)
			if err != nil {
				return nil, err
			}
			return d.messageCodec(offered), nil
		},
	}
}

type readOptions struct {
	stream.Settings
	locale        *scalar.Locale
	maxDepth      int
	requireFields bool
}

// envelope is the text that is written around a row.
type envelope struct{ open, close string }

// dialect is one of the formats, with the options of one table.
type dialect struct {
	fields          []changelog.Field
	read            readOptions
	write           writeOptions
	insert, retract envelope
	mode            changelog.Mode
	// record reads the record at the parser's position and adds its changes.
	record func(*parser) error
	// wrapped says that a record's members are inside its "payload".
	wrapped bool
}

func newDialect(config connectors.FormatConfig, mode changelog.Mode) *dialect {
	const defaultDepth, greatestDepth = 1000, 100_000
	options, prefix := config.Options, config.Prefix
	depth := options.Int(prefix+"max-depth", defaultDepth)
	if depth < 1 || depth > greatestDepth {
		options.Refuse(prefix+"max-depth", fmt.Errorf("want a number from 1 to %d", greatestDepth))
	}
	d := &dialect{
		fields: config.Fields,
		mode:   mode,
		read:   readOptions{Settings: stream.NewSettings(config), locale: scalar.NewLocale(config.Options, config.Prefix, config.Zone), maxDepth: int(depth)},
		write: writeOptions{
			style: scalar.Style{
				PlainDecimals: options.Bool(prefix+"encode.decimal-as-plain-number", false),
				ISO:           options.Choice(prefix+"timestamp-format.standard", "SQL", "ISO-8601") == "ISO-8601",
			},
			omitNulls:   options.Bool(prefix+"encode.ignore-null-fields", false),
			nullKeyMode: options.Choice(prefix+"map-null-key.mode", nullKeyFail, nullKeyDrop, nullKeyLiteral),
			nullKey:     options.Text(prefix+"map-null-key.literal", "null"),
		},
	}
	d.read.Lenient = options.Bool(prefix+"ignore-parse-errors", false)
	return d
}

func (d *dialect) fileCodec() connectors.Codec {
	return &stream.Codec[position]{
		Settings: d.read.Settings, Changes: d.mode, Fields: d.fields,
		NewParser:   func(columns []int) stream.Parser[position] { return newParser(&d.read, d.fields, columns, d.record) },
		NewAppender: d.newAppender,
	}
}

func (d *dialect) newAppender() stream.Appender {
	appendRow := d.newRowAppender()
	return func(dst []byte, b *vec.Batch) (_ []byte, err error) {
		for row := 0; row < b.Len && err == nil; row++ {
			dst, err = appendRow(dst, b, row)
			dst = append(dst, '\n')
		}
		return dst, err
	}
}

func (d *dialect) newRowAppender() stream.RowAppender {
	w := newRowWriter(d.fields, d.write)
	return func(dst []byte, b *vec.Batch, row int) ([]byte, error) {
		around := &d.insert
		if b.Kind(row).Retracts() {
			around = &d.retract
		}
		dst = append(w.Append(append(dst, around.open...), b, row), around.close...)
		if w.metNullKey && w.nullKeyMode == nullKeyFail {
			return dst, diag.Errorf(diag.ErrBadValue, "JSON cannot hold a map with a null key: set '%smap-null-key.mode' to '%s' or '%s'",
				d.read.Prefix, nullKeyDrop, nullKeyLiteral)
		}
		return dst, nil
	}
}

func newJSON(config connectors.FormatConfig) (*dialect, error) {
	d := newDialect(config, changelog.Append)
	config.Options.Bool(config.Prefix+"decode.json-parser.enabled", true) // chooses between Flink's two parsers
	if d.read.requireFields = config.Options.Bool(config.Prefix+"fail-on-missing-field", false); d.read.requireFields && d.read.Lenient {
		return nil, diag.Errorf(diag.ErrInvalid, "'%[1]sfail-on-missing-field' and '%[1]signore-parse-errors' cannot both be true", config.Prefix)
	}
	d.record = plainRow
	return d, nil
}

func newDebezium(config connectors.FormatConfig) (*dialect, error) {
	d := newDialect(config, changelog.Retract)
	d.insert = envelope{`{"before":null,"after":`, `,"op":"c"}`}
	d.retract = envelope{`{"before":`, `,"after":null,"op":"d"}`}
	if d.write.omitNulls {
		d.insert.open, d.retract.close = `{"after":`, `,"op":"d"}`
	}
	key := config.Prefix + "schema-include"
	wrapped := config.Options.Bool(key, false)
	if wrapped && config.Writing {
		config.Options.Refuse(key, errors.New("messages are written without a schema"))
	}
	d.record, d.wrapped = debezium{wrapped}.message, wrapped
	return d, nil
}

func newCanal(config connectors.FormatConfig) (*dialect, error) {
	d := newDialect(config, changelog.Retract)
	d.insert, d.retract = envelope{`{"data":[`, `],"type":"INSERT"}`}, envelope{`{"data":[`, `],"type":"DELETE"}`}
	filter := canal{
		database: option.Pattern(config.Options, config.Prefix+"database.include"),
		table:    option.Pattern(config.Options, config.Prefix+"table.include"),
	}
	d.record = filter.message
	return d, nil
}

func newMaxwell(config connectors.FormatConfig) (*dialect, error) {
	d := newDialect(config, changelog.Retract)
	d.insert, d.retract = envelope{`{"data":`, `,"type":"insert"}`}, envelope{`{"data":`, `,"type":"delete"}`}
	d.record = maxwellMessage
	return d, nil
}
