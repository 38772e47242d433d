package csvfmt

import (
	"cmp"
	"errors"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/format/stream"
	"github.com/freshet-sql/freshet/internal/vec"
)

// newMessageCodec makes each message a record, or several. Columns go by position.
func newMessageCodec(config connectors.FormatConfig) (connectors.MessageCodec, error) {
	d, err := newDialect(config)
	if err != nil {
		return nil, err
	}
	if d.header == headerPresent {
		config.Options.Refuse(d.Prefix+"header", errors.New("messages have no header"))
	}
	return &stream.MessageCodec{
		Settings: d.Settings, Changes: changelog.Append,
		NewParser: func(columns []int) stream.MessageParser {
			p := &parser{dialect: d, columns: columns, layout: d.positional(d.syntax, false), splitter: splitter{syntax: d.syntax}}
			return p.parseMessage
		},
		NewAppender: func() stream.RowAppender { return newWriter(d).appendMessage },
	}, nil
}

func (w *writer) appendMessage(dst []byte, b *vec.Batch, row int) ([]byte, error) {
	return w.appendRow(dst, b, row), nil
}

func (p *parser) parseMessage(message []byte, b *vec.Batch) (usable bool, fault error) {
	if message == nil {
		return true, nil
	}
	for text := vec.View(message); ; {
		size, err := p.splitMessage(text)
		if err != nil {
			return false, err
		}
		if !p.splitter.blank || !p.skipsBlank() {
			fields := withoutEmptyTail(p.splitter.fields, len(p.fields))
			if len(fields) > len(p.fields) {
				return false, p.wrongWidth(text[:size])
			}
			if len(fields) < len(p.fields) && fault == nil {
				fault = p.wrongWidth(text[:size])
			}
			fault = cmp.Or(fault, p.appendFields(b, fields))
		}
		if text = text[size:]; text == "" {
			return true, fault
		}
	}
}

// splitMessage splits the first record of a message, without copying it if it has only bare fields.
func (p *parser) splitMessage(text string) (size int, err error) {
	s := &p.splitter
	has := func(character string) bool { return character != "" && strings.Contains(text, character) }
	if mayBeBlank(text, p.delimiter[0]) || len(p.delimiter) > 1 || has(p.quote) || has(p.escape) || has("\n") || has("\r") {
		return s.split(text, true)
	}
	s.fields, s.blank = s.fields[:0], false
	for field := range strings.SplitSeq(text, p.delimiter) {
		s.fields = append(s.fields, field)
	}
	return len(text), nil
}

// appendFields adds a row, with NULL for the fields that it lacks or that are bad.
func (p *parser) appendFields(b *vec.Batch, fields []string) (fault error) {
	for i, column := range p.columns {
		value := vec.Null
		if column < len(fields) {
			var err error
			if value, err = p.value(fields[column], &p.fields[column].Type); err != nil && fault == nil {
				fault = stream.InColumn(p.fields[column].Name, err)
			}
		}
		b.Columns[i].Append(value)
	}
	b.EndRow(changelog.Insert)
	return fault
}
