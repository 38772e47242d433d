// Package filesystem is the 'filesystem' connector, which reads and writes local files and the standard streams.
package filesystem

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/format/csvfmt"
	"github.com/freshet-sql/freshet/internal/format/jsonfmt"
	"github.com/freshet-sql/freshet/internal/format/option"
	"github.com/freshet-sql/freshet/internal/format/rawfmt"
	"github.com/freshet-sql/freshet/internal/types"
)

// standardStream is the path of standard input or output.
const standardStream = "-"

// Connector returns the connector with the formats csv, json, raw, debezium-json, canal-json and
// maxwell-json, and any extra ones. An extra format replaces a built-in one of the same name.
func Connector(extra ...connectors.Format) connectors.Connector {
	formats := slices.Concat(extra, []connectors.Format{csvfmt.Format(), rawfmt.Format()}, jsonfmt.Formats())
	formats = slices.DeleteFunc(formats, func(f connectors.Format) bool { return f.NewCodec == nil })
	return connectors.Connector{
		Name: "filesystem",
		NewSource: func(declared connectors.Table) (connectors.Source, error) {
			t, err := newTable(declared, formats, false)
			if err != nil {
				return nil, err
			}
			return newSource(t)
		},
		NewSink: func(declared connectors.Table) (connectors.Sink, error) {
			t, err := newTable(declared, formats, true)
			if err != nil {
				return nil, err
			}
			return newSink(t)
		},
	}
}

// table is what a source and a sink have in common.
type table struct {
	connectors.Table
	path  string
	codec connectors.Codec
	// stored lists the columns that are inside the files, and storedFields describes them.
	stored       []int
	storedFields []changelog.Field
	// nullPartition stands for NULL in a folder's name.
	nullPartition string
	reading       readOptions
	writing       writeOptions
}

func newTable(declared connectors.Table, formats []connectors.Format, writing bool) (*table, error) {
	options := declared.Options
	declared.Zone = cmp.Or(declared.Zone, time.UTC)
	declared.Logger = cmp.Or(declared.Logger, slog.New(slog.DiscardHandler))
	t := &table{
		Table:         declared,
		path:          localPath(options),
		nullPartition: options.Text("partition.default-name", "__DEFAULT_PARTITION__"),
		reading:       newReadOptions(options),
		writing:       newWriteOptions(options),
	}
	for i, column := range t.Columns {
		switch partition := slices.Contains(t.PartitionKeys, i); {
		case partition && (types.IsNested(column.Type) || column.Metadata != ""):
			return nil, diag.Errorf(diag.ErrInvalid, "cannot partition by the column %s: want a physical column of a simple type", diag.Quote(column.Name))
		case !partition && column.Metadata == "":
			t.stored, t.storedFields = append(t.stored, i), append(t.storedFields, column.Field)
		}
	}
	if t.path == standardStream && len(t.stored) < len(t.Columns) {
		return nil, diag.Errorf(diag.ErrInvalid, "a standard stream has no partitions or metadata columns")
	}
	format, err := option.Format(options, "format", formats)
	if err != nil {
		return nil, err
	}
	t.codec, err = format.NewCodec(connectors.FormatConfig{
		Fields: t.storedFields, Options: options, Prefix: format.Name + ".", Zone: t.Zone, Writing: writing,
	})
	return t, err
}

func localPath(options *connectors.Options) string {
	path := options.Require("path")
	if scheme, _, ok := strings.Cut(path, "://"); ok && scheme != "file" && !strings.Contains(scheme, "/") {
		options.Refuse("path", fmt.Errorf("only local files can be used, not %s", diag.Quote(scheme+"://")))
	}
	if rest, ok := strings.CutPrefix(path, "file:"); ok {
		path = strings.TrimPrefix(rest, "//")
	}
	if _, given := options.Lookup("path"); given && path == "" {
		options.Refuse("path", errors.New("want a file, a folder or '-'"))
	}
	return path
}

// positive returns an option that is a duration above zero.
func positive(options *connectors.Options, key string, fallback time.Duration) time.Duration {
	d := options.Duration(key, -1)
	if d == 0 {
		options.Refuse(key, errors.New("want a duration above zero"))
	}
	if d <= 0 {
		return fallback
	}
	return d
}
