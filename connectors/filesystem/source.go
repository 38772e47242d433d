package filesystem

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/format/option"
	"github.com/freshet-sql/freshet/internal/vec"
)

type readOptions struct {
	monitorInterval time.Duration // 0 to read once
	pattern         *regexp.Regexp
}

func newReadOptions(options *connectors.Options) readOptions {
	option.Accept(options, "source.report-statistics", "scan.parallelism")
	return readOptions{
		monitorInterval: positive(options, "source.monitor-interval", 0),
		pattern:         option.Pattern(options, "source.path.regex-pattern"),
	}
}

type source struct{ *table }

func newSource(t *table) (connectors.Source, error) {
	for _, column := range t.Columns {
		if err := checkMetadata(column); err != nil {
			return nil, err
		}
	}
	if t.path == standardStream && t.Stdin == nil {
		return nil, diag.Errorf(diag.ErrInvalid, "the path '-' is standard input, which is not available to this engine")
	}
	return &source{t}, nil
}

func (s *source) Mode() changelog.Mode { return s.codec.Mode() }

func (s *source) Bounded() bool { return s.reading.monitorInterval == 0 || s.path == standardStream }

func (s *source) Read(ctx context.Context, columns []int, out connectors.Feed) error {
	r := &reading{source: s, columns: columns, out: out}
	var stored []int
	for _, column := range columns {
		r.fields = append(r.fields, s.Columns[column].Field)
		if i := slices.Index(s.stored, column); i >= 0 {
			stored = append(stored, i)
		}
	}
	r.decoder = s.codec.NewDecoder(stored)
	switch {
	case s.path == standardStream:
		return r.into(file{path: "standard input"}, func(out connectors.Output) error { return r.decodeLive(ctx, s.Stdin, "", out) })
	case !s.Bounded():
		return r.monitor(ctx)
	}
	files, err := s.list()
	if err != nil {
		return err
	}
	return r.readEach(ctx, files)
}

// readEach makes each file a partition, since nothing says that one's times come before the next one's.
func (r *reading) readEach(ctx context.Context, files []file) error {
	for i, f := range files {
		// The next file holds the watermark back for all those that are still unread.
		r.out.Partition(min(i+1, len(files)-1))
		r.out.Partition(i)
		if err := r.readWhole(ctx, f); err != nil {
			return err
		}
		r.out.EndPartition(i)
	}
	return nil
}

// reading is one call of Read.
type reading struct {
	*source
	columns []int
	fields  []changelog.Field
	decoder connectors.Decoder
	out     connectors.Feed
}

func (r *reading) readWhole(ctx context.Context, f file) (err error) {
	in, err := os.Open(f.path)
	if err != nil {
		return r.unlessGone(err)
	}
	defer func() { err = cmp.Or(err, in.Close()) }()
	return r.into(f, func(out connectors.Output) error {
		if !f.info.Mode().IsRegular() {
			return r.decodeLive(ctx, in, f.path, out)
		}
		var text io.Reader = in
		if decompress := compressionOfFile(in); decompress != nil {
			if text, err = decompress(in); err != nil {
				return err
			}
		}
		return r.decoder.Decode(ctx, text, out)
	})
}

// into runs decode with an output that adds a file's own columns, and names the file in errors.
func (r *reading) into(f file, decode func(connectors.Output) error) error {
	out := &fileOutput{reading: r, path: f.path, constants: make([]*vec.Vector, len(r.columns))}
	for i, position := range r.columns {
		if slices.Contains(r.stored, position) {
			continue
		}
		column := &r.Columns[position]
		value, err := r.constant(f, column)
		if err != nil {
			return out.name(err)
		}
		out.constants[i] = vec.New(column.Type, 1)
		out.constants[i].Append(value)
	}
	err := decode(out)
	if err == nil || out.stopped || errors.Is(err, context.Canceled) {
		return err
	}
	return out.name(err)
}

func (r *reading) constant(f file, column *connectors.Column) (vec.Value, error) {
	if column.Metadata != "" {
		return metadataOf(f, column, r.Zone)
	}
	return r.partitionOf(f.absolute, column)
}

type fileOutput struct {
	*reading
	path string
	// constants has the value of each column that is not inside the file, repeated for the longest batch so far.
	constants []*vec.Vector
	stopped   bool
}

func (o *fileOutput) name(err error) error { return fmt.Errorf("%s: %w", o.path, err) }

func (o *fileOutput) Reject(reason error) { o.out.Reject(o.name(reason)) }

func (o *fileOutput) Emit(decoded connectors.Batch) error {
	b := vec.Handle(decoded).Batch()
	if stored := b.Columns; len(stored) < len(o.columns) {
		b = &vec.Batch{Len: b.Len, Kinds: b.Kinds, Columns: make([]*vec.Vector, len(o.columns))}
		for i, constant := range o.constants {
			if constant == nil {
				b.Columns[i], stored = stored[0], stored[1:]
				continue
			}
			if constant.Len() < b.Len {
				o.constants[i] = constant.Take(make([]int32, b.Len))
			}
			b.Columns[i] = o.constants[i].Slice(0, b.Len)
		}
	}
	err := o.out.Emit(connectors.Batch(vec.NewHandle(b, o.fields)))
	o.stopped = err != nil
	return err
}
