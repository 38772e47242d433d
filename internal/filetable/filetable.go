// Package filetable infers the table that a path stands for in SELECT * FROM 'orders.csv'.
//
// A column gets a type only if every value seen reads as that type without loss. Otherwise it is a STRING,
// and whatever a reader might not expect is said in a note.
package filetable

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/format/scalar"
	"github.com/freshet-sql/freshet/internal/format/stream"
	"github.com/freshet-sql/freshet/internal/units"
)

// Table is what a CREATE TABLE would have to say about some files.
type Table struct {
	Fields  []changelog.Field
	Options map[string]string
	// Notes say what was skipped, assumed, or left as text.
	Notes []string
}

const (
	sampleKey     = "sample-size"
	defaultSample = 16 << 20
	// leastSample is read of each file even when the sample is used up, so that every header is checked.
	leastSample = 64 << 10
	mostColumns = 10_000
)

var errTooWide = diag.Errorf(diag.ErrLimit, "it has more than %d columns", mostColumns)

// inference is the reading of one path.
type inference struct {
	Table
	hinted    map[string]string
	format    string
	unsampled int64 // how much of the sample is left
	cut       bool  // some text lay beyond it
	locale    *scalar.Locale

	header []string // of the first CSV file
	root   column   // its parts are the columns of text files
	nested int      // how many fields the ROW types have so far
}

// Infer reads a file, a folder or a pattern. Hinted options outweigh what it finds.
func Infer(ctx context.Context, path string, hinted map[string]string) (Table, error) {
	if info, err := os.Stat(path); path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return Table{}, diag.Errorf(diag.ErrInvalid, "%s can be read only once, so its columns cannot be inferred: declare them with CREATE TABLE", diag.Quote(path))
	}
	for _, key := range []string{"connector", "path"} {
		if _, set := hinted[key]; set {
			return Table{}, diag.Errorf(diag.ErrInvalid, "a table that is named by its path takes no '%s'", key)
		}
	}
	in := &inference{hinted: hinted, format: cmp.Or(hinted["format"], formatByName(path)), unsampled: defaultSample}
	in.Options = map[string]string{"connector": "filesystem", "path": path}
	if text, set := hinted[sampleKey]; set {
		var err error
		if in.unsampled, err = units.Size(text); err != nil {
			return Table{}, diag.Errorf(diag.ErrInvalid, "the option '%s' cannot be %s: %w", sampleKey, diag.Quote(text), err)
		}
	}
	sample := in.unsampled
	if err := eachFile(ctx, path, hinted, in.read); err != nil {
		return Table{}, err
	}
	if in.cut {
		in.note("the columns are inferred from the first %s only; raise '%s' to check more", units.Bytes(max(sample, leastSample)), sampleKey)
	}
	switch width := max(len(in.Fields), len(in.root.parts)); {
	case width == 0:
		return Table{}, diag.Errorf(diag.ErrBadValue, "found 0 columns in %s", diag.Quote(path))
	case width > mostColumns:
		return Table{}, errTooWide
	}
	if in.format != "parquet" {
		in.Fields = in.fields(&in.root)
	}
	maps.Copy(in.Options, hinted)
	delete(in.Options, sampleKey)
	in.Options["format"] = in.format
	return in.Table, nil
}

func (in *inference) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(in.Notes, note) {
		in.Notes = append(in.Notes, note)
	}
}

func formatByName(path string) string {
	name := strings.ToLower(path)
	for _, packed := range []string{".gz", ".bz2", ".deflate"} {
		name = strings.TrimSuffix(name, packed)
	}
	return map[string]string{
		".csv": "csv", ".tsv": "csv", ".json": "json", ".jsonl": "json", ".ndjson": "json", ".parquet": "parquet", ".avro": "avro",
	}[filepath.Ext(name)]
}

func formatByContent(start []byte) string {
	text := bytes.Map(func(r rune) rune { // what is left is the same in every encoding
		if r <= ' ' || r >= utf8.RuneSelf {
			return -1
		}
		return r
	}, start)
	switch {
	case bytes.HasPrefix(start, []byte("PAR1")):
		return "parquet"
	case bytes.HasPrefix(start, []byte("Obj\x01")):
		return "avro"
	case bytes.HasPrefix(bytes.TrimPrefix(text, []byte("[")), []byte("{")):
		return "json"
	}
	return "csv"
}

// read takes account of one file.
func (in *inference) read(file io.Reader) error {
	buffered := bufio.NewReader(file)
	start, err := buffered.Peek(256)
	if len(start) == 0 {
		return unlessEOF(err)
	}
	in.format = cmp.Or(in.format, formatByContent(start))
	switch in.format {
	case "parquet":
		return in.readParquet(file, buffered)
	case "csv", "json":
		return in.readText(buffered)
	}
	return diag.Errorf(diag.ErrInvalid, "columns are inferred for csv, json and parquet, not for %s: declare them with CREATE TABLE", diag.Quote(in.format))
}

func (in *inference) readText(file io.Reader) error {
	config := connectors.FormatConfig{Options: connectors.NewOptions(in.hinted), Prefix: in.format + ".", Zone: time.UTC}
	settings := stream.NewSettings(config)
	in.locale = scalar.NewLocale(config.Options, config.Prefix, config.Zone)
	var sample strings.Builder
	most := max(in.unsampled, leastSample)
	size, err := io.Copy(&sample, io.LimitReader(settings.Text(file), most))
	if err != nil {
		return err
	}
	text, final := sample.String(), size < most
	in.unsampled, in.cut = in.unsampled-size, in.cut || !final
	for line := range strings.Lines(text) {
		if !utf8.ValidString(line) && (final || strings.HasSuffix(line, "\n")) && !config.Options.Bool(config.Prefix+"ignore-parse-errors", false) {
			return settings.NotUTF8(line)
		}
	}
	if in.format == "json" {
		return in.readJSON(text, final)
	}
	return in.readCSV(config, text, final)
}
