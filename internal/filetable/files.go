package filetable

import (
	"context"
	"errors"
	"io"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/filesystem"
)

// eachFile visits the files that a query would read, unpacked. It poses as a format, so that the connector itself finds them.
func eachFile(ctx context.Context, path string, hinted map[string]string, visit visitor) error {
	const filter = "source.path.regex-pattern"
	options := map[string]string{"path": path, "format": "visitor"}
	if pattern, set := hinted[filter]; set {
		options[filter] = pattern
	}
	format := connectors.Format{Name: "visitor", NewCodec: func(connectors.FormatConfig) (connectors.Codec, error) { return visit, nil }}
	table := connectors.Table{Name: path, Options: connectors.NewOptions(options)}
	source, err := filesystem.Connector(format).NewSource(table)
	if err = errors.Join(err, table.Options.Err()); err != nil {
		return err
	}
	return source.Read(ctx, nil, nowhere{})
}

// visitor is a codec that only looks at files.
type visitor func(io.Reader) error

func (visitor) Mode() changelog.Mode                    { return changelog.Append }
func (visitor) NewEncoder(io.Writer) connectors.Encoder { return nil }
func (v visitor) NewDecoder([]int) connectors.Decoder   { return v }

func (v visitor) Decode(ctx context.Context, in io.Reader, _ connectors.Output) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return v(in)
}

// nowhere is the feed of a source that emits no rows.
type nowhere struct{}

func (nowhere) Emit(connectors.Batch) error              { return nil }
func (nowhere) EmitAt(string, ...connectors.Batch) error { return nil }
func (nowhere) Reject(error)                             {}
func (nowhere) Position() string                         { return "" }
func (nowhere) CaughtUp()                                {}
func (nowhere) Partition(int)                            {}
func (nowhere) EndPartition(int)                         {}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
