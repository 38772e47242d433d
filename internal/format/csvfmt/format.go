// Package csvfmt is the csv format.
//
// Reading takes three steps, each a tight loop: mark every byte that has a meaning in the syntax,
// cut a batch of records into cells at the marks, and convert the cells of one column at a time.
package csvfmt

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/format/scalar"
	"github.com/freshet-sql/freshet/internal/format/stream"
	"github.com/freshet-sql/freshet/internal/types"
)

// Format returns the csv format.
func Format() connectors.Format {
	return connectors.Format{Name: "csv", NewCodec: newCodec, NewMessageCodec: newMessageCodec}
}

// The values of the 'header' option.
const (
	headerAuto    = "auto"
	headerPresent = "true"
	headerAbsent  = "false"
)

// dialect is the format with the options of one table.
type dialect struct {
	stream.Settings
	syntax
	fields []changelog.Field
	locale *scalar.Locale

	delimiterGiven   bool
	header           string
	elementDelimiter string
	null             string
	nullGiven        bool
	plainDecimals    bool
}

func newDialect(config connectors.FormatConfig) (*dialect, error) {
	options, prefix := config.Options, config.Prefix
	d := &dialect{
		Settings:         stream.NewSettings(config),
		fields:           config.Fields,
		locale:           scalar.NewLocale(config.Options, config.Prefix, config.Zone),
		header:           options.Choice(prefix+"header", headerAuto, headerPresent, headerAbsent),
		elementDelimiter: options.Text(prefix+"array-element-delimiter", ";"),
		plainDecimals:    !options.Bool(prefix+"write-bigdecimal-in-scientific-notation", true),
	}
	d.Lenient = options.Bool(prefix+"ignore-parse-errors", false)
	d.null, d.nullGiven = options.Lookup(prefix + "null-literal")
	if d.elementDelimiter == "" {
		options.Refuse(prefix+"array-element-delimiter", errors.New("want at least one character"))
	}
	d.readSyntax(options)
	for _, field := range config.Fields {
		if !representable(field.Type) {
			return nil, diag.Errorf(diag.ErrInvalid, "the csv format cannot hold the column %s of type %s: "+
				"it has only simple types, and arrays and rows of those", diag.Quote(field.Name), field.Type)
		}
	}
	if len(config.Fields) == 0 {
		return nil, diag.Errorf(diag.ErrInvalid, "the csv format needs at least one physical column")
	}
	return d, nil
}

func newCodec(config connectors.FormatConfig) (connectors.Codec, error) {
	d, err := newDialect(config)
	if err != nil {
		return nil, err
	}
	return &stream.Codec[*layout]{
		Settings: d.Settings, Changes: changelog.Append, Fields: config.Fields,
		NewParser:   func(columns []int) stream.Parser[*layout] { return newParser(d, columns) },
		NewAppender: func() stream.Appender { return newWriter(d).appendRows },
	}, nil
}

func (d *dialect) readSyntax(options *connectors.Options) {
	var quoteGiven bool
	d.comments = options.Bool(d.Prefix+"allow-comments", false)
	d.delimiter, d.delimiterGiven = character(options, d.Prefix+"field-delimiter", ",")
	d.quote, quoteGiven = character(options, d.Prefix+"quote-character", `"`)
	d.escape, _ = character(options, d.Prefix+"escape-character", "")
	if options.Bool(d.Prefix+"disable-quote-character", false) {
		if d.quote = ""; quoteGiven {
			options.Refuse(d.Prefix+"quote-character", errors.New("'"+d.Prefix+"disable-quote-character' is set"))
		}
	}
	if d.escape == d.quote { // doubling already escapes a quote
		d.escape = ""
	}
	if d.delimiter == d.quote || d.delimiter == d.escape {
		options.Refuse(d.Prefix+"field-delimiter", errors.New("it is also the quote or escape character"))
	}
}

// character returns an option that is one character, which may be written as an escape such as \t or \u0001.
func character(options *connectors.Options, key, fallback string) (_ string, given bool) {
	text, given := options.Lookup(key)
	if !given {
		return fallback, false
	}
	if r, _, rest, err := strconv.UnquoteChar(text, 0); err == nil && rest == "" {
		text = string(r)
	}
	if utf8.RuneCountInString(text) != 1 || strings.ContainsAny(text, "\r\n") {
		options.Refuse(key, errors.New("want a single character that is not a line end"))
		return fallback, true
	}
	return text, true
}

func representable(t types.Type) bool {
	for _, part := range t.Fields {
		if types.IsNested(part.Type) {
			return false
		}
	}
	return t.ID != changelog.TypeMap && t.ID != changelog.TypeMultiset
}
