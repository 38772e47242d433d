// Package formattest drives connectors and formats through their contracts, for tests.
package formattest

import (
	"bytes"
	"io"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/format/display"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Options are the pairs of a WITH clause.
type Options = map[string]string

// Fields pairs names, separated by spaces, with types.
func Fields(names string, all ...types.Type) []changelog.Field {
	var fields []changelog.Field
	for i, name := range strings.Fields(names) {
		fields = append(fields, changelog.Field{Name: name, Type: all[i]})
	}
	return fields
}

// Table declares a table of physical columns.
func Table(fields []changelog.Field, options Options) connectors.Table {
	table := connectors.Table{Name: "t", Options: connectors.NewOptions(options), Zone: time.UTC}
	for _, field := range fields {
		table.Columns = append(table.Columns, connectors.Column{Field: field})
	}
	return table
}

// All returns the positions of n columns.
func All(n int) []int {
	columns := make([]int, n)
	for i := range columns {
		columns[i] = i
	}
	return columns
}

// Output keeps what it is given.
type Output struct {
	Batches []connectors.Batch
	Rejects []string
}

// Emit implements [connectors.Output].
func (o *Output) Emit(b connectors.Batch) error {
	o.Batches = append(o.Batches, b)
	return nil
}

// Reject implements [connectors.Output].
func (o *Output) Reject(reason error) { o.Rejects = append(o.Rejects, reason.Error()) }

// Rows shows each change as in `1|"a"|NULL`, with its kind in front unless it is an insert.
func (o *Output) Rows() []string {
	var rows []string
	for _, batch := range o.Batches {
		b, fields := vec.Handle(batch).Batch(), vec.Handle(batch).Fields()
		for row := range b.Len {
			cells := make([]string, len(fields))
			for i, field := range fields {
				switch value := b.Columns[i].Get(row); {
				case value.IsNull():
					cells[i] = "NULL"
				case types.IsText(field.Type):
					cells[i] = strconv.Quote(value.Text())
				default:
					cells[i] = string(display.Append(nil, value, field.Type))
				}
			}
			rows = append(rows, strings.TrimPrefix(b.Kind(row).String()+" ", "+I ")+strings.Join(cells, "|"))
		}
	}
	return rows
}

// Codec is a format fitted to a table.
type Codec struct {
	connectors.Codec
	t      testing.TB
	fields []changelog.Field
}

// TryCodec fits a format to fields, with options whose keys lack the format's prefix.
func TryCodec(t testing.TB, format connectors.Format, fields []changelog.Field, options Options, writing bool) (*Codec, error) {
	config := newConfig(format, fields, options, writing)
	codec, err := format.NewCodec(config)
	if err == nil {
		err = config.Options.Err()
	}
	return &Codec{Codec: codec, t: t, fields: fields}, err
}

// NewCodec is [TryCodec] for a table that must be readable.
func NewCodec(t testing.TB, format connectors.Format, fields []changelog.Field, options Options) *Codec {
	t.Helper()
	codec, err := TryCodec(t, format, fields, options, false)
	require.NoError(t, err)
	return codec
}

// Read decodes every column.
func (c *Codec) Read(in io.Reader) (*Output, error) {
	out := &Output{}
	return out, c.NewDecoder(All(len(c.fields))).Decode(c.t.Context(), in, out)
}

// MustRead decodes text that has no fault.
func (c *Codec) MustRead(text string) *Output {
	c.t.Helper()
	out, err := c.Read(strings.NewReader(text))
	require.NoError(c.t, err)
	require.Empty(c.t, out.Rejects)
	return out
}

// Write encodes batches as one file.
func (c *Codec) Write(batches []connectors.Batch) (string, error) {
	var file bytes.Buffer
	encoder := c.NewEncoder(&file)
	for _, b := range batches {
		if err := encoder.Write(b); err != nil {
			return "", err
		}
	}
	err := encoder.Close()
	return file.String(), err
}

// Pieces returns a reader that gives text at most size bytes at a time, as a pipe might.
func Pieces(text string, size int) io.Reader { return &pieces{strings.NewReader(text), size} }

type pieces struct {
	text io.Reader
	size int
}

func (p *pieces) Read(buffer []byte) (int, error) {
	return p.text.Read(buffer[:min(len(buffer), p.size)])
}

// Discard is an output for benchmarks.
type Discard struct{}

// Emit implements [connectors.Output].
func (Discard) Emit(connectors.Batch) error { return nil }

// Reject implements [connectors.Output].
func (Discard) Reject(error) {}

// Feed makes a source's feed of an output. It starts at no position, and passes on only the batches.
func Feed(out connectors.Output) connectors.Feed { return feed{out} }

type feed struct{ connectors.Output }

func (feed) Position() string { return "" }

func (f feed) EmitAt(_ string, batches ...connectors.Batch) error {
	for _, batch := range batches {
		if err := f.Emit(batch); err != nil {
			return err
		}
	}
	return nil
}

func (feed) CaughtUp() {}

func (feed) Partition(int) {}

func (feed) EndPartition(int) {}
