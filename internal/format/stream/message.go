package stream

import (
	"context"
	"fmt"

	"golang.org/x/text/encoding"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

// MessageParser adds the changes of one message to a batch, which must not refer to the message.
// Along with an error, it says whether what it added is still of use, having NULL for the bad values.
type MessageParser func(message []byte, b *vec.Batch) (usable bool, err error)

// RowAppender writes one change with no line end. It returns nil for a message that is absent.
type RowAppender func(dst []byte, b *vec.Batch, row int) ([]byte, error)

// MessageCodec is the [connectors.MessageCodec] of a record format.
type MessageCodec struct {
	Settings
	Changes     changelog.Mode
	NewParser   func(columns []int) MessageParser
	NewAppender func() RowAppender
}

// Mode implements [connectors.MessageCodec].
func (c *MessageCodec) Mode() changelog.Mode { return c.Changes }

// NewDecoder implements [connectors.MessageCodec].
func (c *MessageCodec) NewDecoder(_ context.Context, columns []int, reject func(error)) connectors.MessageDecoder {
	d := &messageDecoder{settings: &c.Settings, parse: c.NewParser(columns), reject: reject}
	if c.charset != nil && !c.Binary {
		d.transcoder = c.charset.NewDecoder()
	}
	return d
}

// NewEncoder implements [connectors.MessageCodec].
func (c *MessageCodec) NewEncoder(context.Context) connectors.MessageEncoder {
	e := &messageEncoder{appendRow: c.NewAppender(), buffer: []byte{}}
	if c.charset != nil && !c.Binary {
		e.transcoder = c.charset.NewEncoder()
	}
	return e
}

type messageDecoder struct {
	settings   *Settings
	parse      MessageParser
	reject     func(error)
	transcoder *encoding.Decoder // nil for UTF-8
}

func (d *messageDecoder) Decode(message []byte, into connectors.Batch) (err error) {
	if len(message) > d.settings.maxRecordSize {
		return diag.Errorf(diag.ErrLimit, "the message is longer than %d bytes: raise '%smax-record-size'", d.settings.maxRecordSize, d.settings.Prefix)
	}
	if d.transcoder != nil && len(message) > 0 {
		if message, err = d.transcoder.Bytes(message); err != nil {
			return fmt.Errorf("reading it as '%scharset' says: %w", d.settings.Prefix, err)
		}
	}
	b := vec.Handle(into).Batch()
	rows := b.Len
	usable, err := d.parse(message, b)
	if err == nil {
		return nil
	}
	if !usable || !d.settings.Lenient {
		b.Truncate(rows)
	}
	if !d.settings.Lenient {
		return err
	}
	d.reject(err)
	return nil
}

type messageEncoder struct {
	appendRow  RowAppender
	transcoder *encoding.Encoder // nil for UTF-8
	buffer     []byte            // never nil, so that an empty message is not absent
}

func (e *messageEncoder) Encode(b connectors.Batch, row int) ([]byte, error) {
	message, err := e.appendRow(e.buffer[:0], vec.Handle(b).Batch(), row)
	if err != nil || message == nil {
		return nil, err
	}
	if e.buffer = message; e.transcoder != nil && len(message) > 0 {
		return e.transcoder.Bytes(message)
	}
	return message, nil
}
