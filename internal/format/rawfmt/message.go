package rawfmt

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/format/stream"
	"github.com/freshet-sql/freshet/internal/vec"
)

// newMessageCodec makes each message a value. One that is absent is NULL.
func newMessageCodec(config connectors.FormatConfig) (connectors.MessageCodec, error) {
	c, err := newColumn(config)
	if err != nil {
		return nil, err
	}
	return &stream.MessageCodec{
		Settings: c.Settings, Changes: changelog.Append,
		NewParser:   func([]int) stream.MessageParser { return (&parser{column: c}).parseMessage },
		NewAppender: func() stream.RowAppender { return c.appendMessage },
	}, nil
}

func (p *parser) parseMessage(message []byte, b *vec.Batch) (usable bool, err error) {
	for _, values := range b.Columns {
		value := vec.Null
		if message != nil {
			if value, err = p.value(vec.View(message)); err != nil {
				return false, stream.InColumn(p.Name, err)
			}
		}
		values.Append(value)
	}
	b.EndRow(changelog.Insert)
	return true, nil
}

func (c *column) appendMessage(dst []byte, b *vec.Batch, row int) ([]byte, error) {
	if b.Columns[0].IsNull(row) {
		return nil, nil
	}
	return c.appendValue(dst, b.Columns[0].Get(row)), nil
}
