package jsonfmt

import (
	"cmp"
	"errors"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/format/stream"
	"github.com/freshet-sql/freshet/internal/vec"
)

func (d *dialect) messageCodec(offered []metadata) connectors.MessageCodec {
	return &stream.MessageCodec{
		Settings: d.read.Settings, Changes: d.mode,
		NewParser: func(columns []int) stream.MessageParser {
			physical, _ := slices.BinarySearch(columns, len(d.fields))
			p := &messageParser{parser: newParser(&d.read, d.fields, columns[:physical], d.record), skipsEmpty: d.mode != changelog.Append}
			for _, column := range columns[physical:] {
				p.metadata = append(p.metadata, newMetadataReader(offered[column-len(d.fields)], d.wrapped))
			}
			return p.parse
		},
		NewAppender: d.newRowAppender,
	}
}

// messageParser reads messages that hold a record, several, or an array of them.
type messageParser struct {
	*parser
	metadata []metadataReader
	// skipsEmpty takes an empty message for a tombstone.
	skipsEmpty bool
}

func (p *messageParser) parse(message []byte, b *vec.Batch) (usable bool, err error) {
	if message == nil || len(message) == 0 && p.skipsEmpty {
		return true, nil
	}
	p.text, p.at, p.batch = vec.View(message), 0, b
	p.err, p.fault, p.depth = nil, nil, 0
	for more := true; more && err == nil; more = p.at < len(p.text) {
		if p.peek() == '[' {
			for more := p.open(']'); more && err == nil; more = p.more(']') {
				err = p.readRecord()
			}
		} else {
			err = p.readRecord()
		}
		p.peek()
	}
	if errors.Is(p.err, errUnfinished) {
		return false, diag.Errorf(diag.ErrBadValue, "not JSON: the message %s is unfinished", diag.Quote(p.text))
	}
	if err = cmp.Or(p.err, err); err != nil {
		return false, err
	}
	return true, p.fault
}

func (p *messageParser) readRecord() error {
	p.peek()
	start, rows := p.at, p.batch.Len
	if err := p.message(p.parser); err != nil || p.err != nil || p.batch.Len == rows {
		return err
	}
	for i := range p.metadata {
		value := p.metadata[i].read(p.parser, start)
		for range p.batch.Len - rows {
			p.batch.Columns[len(p.columns)+i].Append(value)
		}
	}
	return nil
}
