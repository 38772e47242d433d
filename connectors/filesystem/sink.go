package filesystem

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/format/option"
)

type writeOptions struct {
	fileSize                    int64
	rollover, inactivity, check time.Duration
	gzip                        bool
	// successFile names the file that marks a finished partition, if one is wanted.
	successFile string
}

func newWriteOptions(options *connectors.Options) writeOptions {
	option.Accept(options, "sink.parallelism", "sink.shuffle-by-partition.enable",
		"auto-compaction", "compaction.file-size", "compaction.parallelism",
		"sink.partition-commit.trigger", "sink.partition-commit.delay", "sink.partition-commit.watermark-time-zone",
		"partition.time-extractor.kind", "partition.time-extractor.timestamp-pattern", "partition.time-extractor.timestamp-formatter")
	o := writeOptions{
		fileSize:    options.Size("sink.rolling-policy.file-size", 128<<20),
		rollover:    positive(options, "sink.rolling-policy.rollover-interval", 30*time.Minute),
		inactivity:  positive(options, "sink.rolling-policy.inactivity-interval", 30*time.Minute),
		check:       positive(options, "sink.rolling-policy.check-interval", time.Minute),
		gzip:        options.Choice("sink.compression", "none", "gzip") == "gzip",
		successFile: options.Text("sink.partition-commit.success-file.name", "_SUCCESS"),
	}
	if o.successFile != filepath.Base(o.successFile) || !filepath.IsLocal(o.successFile) {
		options.Refuse("sink.partition-commit.success-file.name", errors.New("want the name of a file, without a folder"))
	}
	if options.Choice("sink.partition-commit.policy.kind", "none", "success-file") == "none" {
		o.successFile = ""
	}
	return o
}

type sink struct {
	*table
	// replaced is the folder whose files an INSERT OVERWRITE removes even if it writes no row,
	// or empty if that depends on the partitions written.
	replaced string
}

func newSink(t *table) (connectors.Sink, error) {
	for _, column := range t.Columns {
		if column.Metadata != "" {
			return nil, diag.Errorf(diag.ErrInvalid, "the metadata column %s cannot be written: declare it VIRTUAL", diag.Quote(column.Name))
		}
	}
	switch {
	case t.path == standardStream && t.Stdout == nil:
		return nil, diag.Errorf(diag.ErrInvalid, "the path '-' is standard output, which is not available to this engine")
	case strings.Contains(t.path, "*"):
		return nil, diag.Errorf(diag.ErrInvalid, "cannot write to the pattern %s: want a folder", diag.Quote(t.path))
	}
	s := &sink{table: t, replaced: t.path}
	for _, key := range t.PartitionKeys {
		column := &t.Columns[key]
		text, static := t.StaticPartition[column.Name]
		if !static {
			s.replaced = ""
			break
		}
		value, err := t.partitionValue(text, column)
		if err != nil {
			return nil, err
		}
		s.replaced = filepath.Join(s.replaced, t.partitionFolder(column, value))
	}
	if t.path == standardStream {
		return streamSink{s}, nil
	}
	return folderSink{s}, nil
}

func (s *sink) Mode() changelog.Mode { return s.codec.Mode() }

// folderSink is a [connectors.TwoPhaseSink].
type folderSink struct{ *sink }

func (s folderSink) Open(context.Context) (connectors.Writer, error) {
	w, err := openWriter(s.sink, "")
	if err != nil {
		return nil, err
	}
	return w, nil
}

type streamSink struct{ *sink }

func (s streamSink) Open(context.Context) (connectors.Writer, error) {
	return streamWriter{s.newEncoder(s.Stdout)}, nil
}

// streamWriter writes to standard output, where nothing can be taken back.
type streamWriter struct{ connectors.Encoder }

func (streamWriter) Flush() error    { return nil }
func (w streamWriter) Commit() error { return w.Encoder.Close() }
func (streamWriter) Close() error    { return nil }
