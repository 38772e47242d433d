// Package stream reads and writes files that are a sequence of records, for any format that can parse
// a stretch of them. It deals with encodings, line numbers, limits and the use of several cores.
package stream

import (
	"context"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Parser reads records. S is all that it must know of the text before, and is zero at the start of a file.
// One goroutine uses it at a time.
type Parser[S comparable] interface {
	// Parse adds the whole records at the start of text to out, and returns how many bytes they took
	// and the state after them. Text may end anywhere; final says that the file ends there.
	// Its memory is reused after the call, so out must not refer to it.
	Parse(text string, final bool, state S, out *Output) (used int, next S)
}

// Appender writes the changes of a batch as records, each with its line end. It keeps none of the batch.
type Appender func(dst []byte, b *vec.Batch) ([]byte, error)

// Settings are the options that all record formats share.
type Settings struct {
	// Prefix starts the keys of the format's options.
	Prefix string
	// Lenient gets past bad values and records.
	Lenient bool
	// Binary passes bytes on as they are, even a byte-order mark.
	Binary bool

	charset       encoding.Encoding // nil for UTF-8
	maxRecordSize int
}

// NewSettings reads 'charset' and 'max-record-size'.
func NewSettings(config connectors.FormatConfig) Settings {
	const defaultRecordSize, largestRecordSize = 16 << 20, 1 << 30
	key := config.Prefix + "max-record-size"
	size := config.Options.Size(key, defaultRecordSize)
	if size < 1 || size > largestRecordSize {
		config.Options.Refuse(key, errors.New("want a size from 1 byte to 1 GB"))
	}
	return Settings{Prefix: config.Prefix, charset: charsetOption(config), maxRecordSize: int(size)}
}

// MaxRecordSize returns the limit that [Output.Fits] applies.
func (s *Settings) MaxRecordSize() int { return s.maxRecordSize }

// Codec is the [connectors.Codec] of a record format.
type Codec[S comparable] struct {
	Settings
	Changes     changelog.Mode
	Fields      []changelog.Field
	NewParser   func(columns []int) Parser[S]
	NewAppender func() Appender
}

// Mode implements [connectors.Codec].
func (c *Codec[S]) Mode() changelog.Mode { return c.Changes }

// NewDecoder implements [connectors.Codec]. The decoder is also a [Follower].
func (c *Codec[S]) NewDecoder(columns []int) connectors.Decoder {
	d := &decoder[S]{codec: c, columns: columns, parser: c.NewParser(columns)}
	for _, column := range columns {
		d.fields = append(d.fields, c.Fields[column])
	}
	return d
}

// Follower is a decoder that can read a file while it grows.
type Follower interface {
	// Follow returns a function to call with each new stretch of one file's bytes.
	// It holds back an unfinished record until the rest arrives.
	Follow() func(ctx context.Context, more io.Reader, out connectors.Output) error
}

// NewEncoder implements [connectors.Codec].
func (c *Codec[S]) NewEncoder(w io.Writer) connectors.Encoder {
	e := &encoder{appender: c.NewAppender(), w: w}
	if c.charset != nil && !c.Binary {
		e.transcoder = transform.NewWriter(w, c.charset.NewEncoder())
		e.w = e.transcoder
	}
	return e
}

type encoder struct {
	appender   Appender
	w          io.Writer
	transcoder *transform.Writer
	buffer     []byte
}

func (e *encoder) Write(b connectors.Batch) (err error) {
	if e.buffer, err = e.appender(e.buffer[:0], vec.Handle(b).Batch()); err == nil {
		_, err = e.w.Write(e.buffer)
	}
	return err
}

func (*encoder) Borrows() vec.Borrowing { return true }

func (e *encoder) Close() error {
	if e.transcoder == nil {
		return nil
	}
	return e.transcoder.Close()
}
