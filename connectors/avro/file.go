package avro

import (
	"compress/flate"
	"context"
	"errors"
	"fmt"
	"io"

	av "github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// fileCodec has Avro's container files, each of which starts with its schema.
type fileCodec struct {
	*table
	compression string
}

func newFileCodec(config connectors.FormatConfig) (connectors.Codec, error) {
	config.Options.Choice(config.Prefix+"encoding", "binary")
	compression := config.Options.Choice(config.Prefix+"codec", "snappy", "null", "deflate", "zstandard")
	t, err := newTable(config, false)
	if err != nil {
		return nil, err
	}
	return &fileCodec{t, compression}, nil
}

func (c *fileCodec) NewDecoder(columns []int) connectors.Decoder {
	return &fileDecoder{table: c.table, wanted: c.pick(columns)}
}

type fileDecoder struct {
	*table
	wanted []changelog.Field
}

func (d *fileDecoder) Decode(ctx context.Context, in io.Reader, out connectors.Output) error {
	var rows *rowReader
	var misfit error
	fit := func(file *ocf.Reader) (*av.Schema, error) {
		if rows, misfit = d.newRowReader(file.Schema(), d.wanted); misfit != nil || !d.given {
			return nil, misfit
		}
		return d.schema, nil
	}
	file, err := ocf.NewReader(in, ocf.WithSchemaOpts(rawDecimals()), ocf.WithDecodeOpts(av.SkipUnknown()), ocf.WithReaderSchemaFunc(fit))
	switch {
	case misfit != nil:
		return badValue("its Avro schema does not fit the table: %w", misfit)
	case err != nil:
		return badValue("not an Avro file: %w", err)
	}
	defer func() { _ = file.Close() }() // it is only read
	for number := 0; ctx.Err() == nil; {
		b := vec.NewBatch(types.Of(d.wanted), vec.BatchSize)
		for ; err == nil && b.Len < vec.BatchSize; number++ {
			err = d.next(file, rows, b, number+1, out)
		}
		if b.Len > 0 {
			if err := out.Emit(connectors.Batch(vec.NewHandle(b, d.wanted))); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// next reads one record. No option gets past one that cannot be decoded, since nothing says where the next starts.
func (d *fileDecoder) next(file *ocf.Reader, rows *rowReader, b *vec.Batch, number int, out connectors.Output) error {
	if err := file.Decode(rows.pointer); err != nil {
		return badValue("record %d: %w", number, err)
	}
	err := rows.addTo(b)
	if err == nil {
		return nil
	}
	b.Truncate(b.Len)
	rows.value.SetZero()
	if err = fmt.Errorf("record %d: %w", number, err); !d.lenient {
		return err
	}
	out.Reject(err)
	return nil
}

func (c *fileCodec) NewEncoder(w io.Writer) connectors.Encoder {
	e := &fileEncoder{}
	if e.rows, e.fault = c.newRowWriter(); e.fault != nil {
		return e
	}
	var compressor ocf.Codec
	switch c.compression {
	case "snappy":
		compressor = ocf.SnappyCodec()
	case "deflate":
		compressor = ocf.DeflateCodec(flate.DefaultCompression)
	case "zstandard":
		compressor, e.fault = ocf.ZstdCodec(nil, nil)
	}
	if e.fault == nil {
		e.file, e.fault = ocf.NewWriter(w, c.schema, ocf.WithCodec(compressor))
	}
	return e
}

type fileEncoder struct {
	rows  *rowWriter
	file  *ocf.Writer
	fault error // of starting the file
}

func (e *fileEncoder) Write(b connectors.Batch) error {
	err := e.fault
	for row := 0; row < b.Len() && err == nil; row++ {
		if err = e.rows.load(vec.Handle(b).Batch(), row); err == nil {
			err = e.file.Encode(e.rows.pointer)
		}
	}
	return err
}

func (e *fileEncoder) Close() error {
	if e.fault != nil {
		return e.fault
	}
	return e.file.Close()
}
