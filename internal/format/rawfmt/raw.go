// Package rawfmt is the raw format, in which each line or message is the value of a table's only column.
package rawfmt

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/format/stream"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Format returns the raw format.
func Format() connectors.Format {
	return connectors.Format{Name: "raw", NewCodec: newCodec, NewMessageCodec: newMessageCodec}
}

type column struct {
	changelog.Field
	stream.Settings
	width        int // of a number or BOOLEAN, and 0 for strings
	littleEndian bool
}

func newColumn(config connectors.FormatConfig) (*column, error) {
	c := &column{
		Settings:     stream.NewSettings(config),
		littleEndian: config.Options.Choice(config.Prefix+"endianness", "big-endian", "little-endian") == "little-endian",
	}
	if len(config.Fields) != 1 {
		return nil, diag.Errorf(diag.ErrInvalid, "the raw format needs exactly one physical column, not %d", len(config.Fields))
	}
	c.Field = config.Fields[0]
	switch t := c.Type; {
	case t.ID == changelog.TypeBoolean:
		c.width = 1
	case types.IsInteger(t):
		c.width = int(types.IntegerBits(t)) / 8
	case types.IsFloating(t):
		c.width = types.FloatBits(t) / 8
	case !types.IsText(t) && !types.IsBinary(t):
		return nil, diag.Errorf(diag.ErrInvalid, "the raw format cannot hold the column %s of type %s", diag.Quote(c.Name), t)
	}
	c.Binary = !types.IsText(c.Type)
	return c, nil
}

func newCodec(config connectors.FormatConfig) (connectors.Codec, error) {
	c, err := newColumn(config)
	if err != nil {
		return nil, err
	}
	return &stream.Codec[struct{}]{
		Settings: c.Settings, Changes: changelog.Append, Fields: config.Fields,
		NewParser: func(columns []int) stream.Parser[struct{}] {
			return &parser{column: c, wanted: slices.Repeat([]types.Type{c.Type}, len(columns))}
		},
		NewAppender: func() stream.Appender { return c.appendLines },
	}, nil
}

type parser struct {
	*column
	wanted []types.Type // the column's type, if it is read at all
	arena  vec.Arena
}

func (p *parser) Parse(text string, final bool, state struct{}, out *stream.Output) (used int, _ struct{}) {
	b := vec.NewBatch(p.wanted, 0)
	for used < len(text) {
		line, size := p.nextLine(text[used:], final)
		if size == 0 || !out.Fits(used, used+len(line)) {
			break
		}
		for _, values := range b.Columns {
			value, err := p.value(line)
			if err != nil {
				out.Fail(used, stream.InColumn(p.Name, err))
			}
			values.Append(value)
		}
		if out.Failed() {
			b.Truncate(b.Len)
			break
		}
		used += size
		if b.EndRow(changelog.Insert); b.Len == vec.BatchSize {
			out.Add(b)
			b = vec.NewBatch(p.wanted, vec.BatchSize)
		}
	}
	out.Add(b)
	return used, state
}

// nextLine returns the first line and its size with the line end, which is 0 if it is unfinished.
// The bytes of a number are never a line end, whatever they look like.
func (p *parser) nextLine(text string, final bool) (line string, size int) {
	from := min(p.width, len(text))
	at := strings.IndexByte(text[from:], '\n')
	switch {
	case at > 0 && text[from+at-1] == '\r':
		return text[:from+at-1], from + at + 1
	case at >= 0:
		return text[:from+at], from + at + 1
	case final:
		return text, len(text)
	}
	return "", 0
}

func (p *parser) value(line string) (vec.Value, error) {
	switch {
	case !p.Binary && !utf8.ValidString(line):
		return vec.Null, p.NotUTF8(line)
	case p.width == 0:
		return vec.StringValue(p.arena.Copy(vec.ReadOnlyBytes(line))), nil
	case len(line) != p.width:
		return vec.Null, diag.Errorf(diag.ErrBadValue, "cannot read %s as %s: want exactly %d bytes", diag.Quote(line), p.Type, p.width)
	}
	var word [8]byte
	if copy(word[8-p.width:], line); p.littleEndian {
		slices.Reverse(word[8-p.width:])
	}
	bits := binary.BigEndian.Uint64(word[:])
	switch p.Type.ID {
	case changelog.TypeBoolean:
		return vec.BoolValue(bits != 0), nil
	case changelog.TypeFloat:
		return vec.RoundedFloat(float64(math.Float32frombits(uint32(bits))), p.Type), nil
	case changelog.TypeDouble:
		return vec.RoundedFloat(math.Float64frombits(bits), p.Type), nil
	}
	return vec.IntValue(types.WrapInteger(int64(bits), p.Type)), nil
}

func (c *column) appendLines(dst []byte, b *vec.Batch) ([]byte, error) {
	for row := range b.Len {
		if b.Columns[0].IsNull(row) {
			return dst, stream.InColumn(c.Name, diag.Errorf(diag.ErrBadValue, "the raw format cannot write NULL"))
		}
		dst = append(c.appendValue(dst, b.Columns[0].Get(row)), '\n')
	}
	return dst, nil
}

func (c *column) appendValue(dst []byte, value vec.Value) []byte {
	if c.width == 0 {
		return append(dst, value.Text()...)
	}
	bits := uint64(value.Int())
	switch c.Type.ID {
	case changelog.TypeFloat:
		bits = uint64(math.Float32bits(float32(value.Float())))
	case changelog.TypeDouble:
		bits = math.Float64bits(value.Float())
	}
	var word [8]byte
	if binary.BigEndian.PutUint64(word[:], bits); c.littleEndian {
		slices.Reverse(word[8-c.width:])
	}
	return append(dst, word[8-c.width:]...)
}
