package connectors

import (
	"context"
	"io"
	"time"

	"github.com/freshet-sql/freshet/changelog"
)

// Format turns bytes into changes and back, for a connector that only carries bytes.
type Format struct {
	// Name is the value of the 'format' option.
	Name string
	// NewCodec runs while a statement is planned. Like a [Connector], it must look up every
	// option that it accepts, whether for reading or writing. It is nil if the format has no files.
	NewCodec func(FormatConfig) (Codec, error)
	// NewMessageCodec is NewCodec for messages, and nil if the format has none.
	NewMessageCodec func(FormatConfig) (MessageCodec, error)
	// Metadata lists the keys and types of what a message can tell beside its rows.
	Metadata []changelog.Field
}

// FormatConfig is what a connector says to a [Format].
type FormatConfig struct {
	// Fields are the columns that the bytes hold.
	Fields []changelog.Field
	// Options are the table's. The format's own keys start with Prefix, such as "csv.".
	Options *Options
	Prefix  string
	// Zone is the query's 'table.local-time-zone'.
	Zone *time.Location
	// Writing is set for a sink.
	Writing bool
	// Subject is what a schema registry would call the messages, if the connector can tell.
	Subject string
}

// Codec is a [Format] fitted to a table of files.
type Codec interface {
	// Mode declares the kinds of change that the bytes can express.
	Mode() changelog.Mode
	// NewDecoder returns a decoder for the given positions of [FormatConfig.Fields],
	// which ascend and may be none at all.
	NewDecoder(columns []int) Decoder
	// NewEncoder starts a file.
	NewEncoder(w io.Writer) Encoder
}

// Decoder reads files, one at a time.
type Decoder interface {
	// Decode emits every change of one file in order. If the file lies on a disk, in is an [io/fs.File]
	// and an [io.ReaderAt]. Errors give the place within the file, and the connector adds its name.
	Decode(ctx context.Context, in io.Reader, out Output) error
}

// Encoder writes one file.
type Encoder interface {
	// Write takes a batch with every column of [FormatConfig.Fields].
	Write(Batch) error
	// Close completes the file, and leaves the underlying writer open.
	Close() error
}
