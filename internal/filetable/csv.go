package filetable

import (
	"fmt"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/format/csvfmt"
	"github.com/freshet-sql/freshet/internal/types"
)

const (
	headerKey    = "csv.header"
	delimiterKey = "csv.field-delimiter"
)

func (in *inference) readCSV(config connectors.FormatConfig, text string, final bool) error {
	sketch, err := csvfmt.NewSketch(config, text, final)
	if err != nil {
		return err
	}
	if len(sketch.First) > mostColumns {
		return errTooWide
	}
	headed := in.isHeader(sketch.First)
	header := make([]string, len(sketch.First))
	for i, name := range sketch.First {
		if headed {
			header[i] = strings.TrimSpace(name)
		}
	}
	if in.header == nil {
		in.header, in.Options[headerKey], in.Options[delimiterKey] = header, fmt.Sprint(headed), sketch.Delimiter
		in.nameColumns()
	}
	if !slices.Equal(header, in.header) || sketch.Delimiter != in.Options[delimiterKey] {
		return diag.Errorf(diag.ErrBadValue, "it starts with %s, and so lacks the columns or the delimiter of the first file: read the two apart, or declare the table",
			diag.Quote(strings.Join(sketch.First, sketch.Delimiter)))
	}
	if err := in.checkTop(sketch, headed); err != nil {
		return err
	}
	null, hasNull := in.hinted["csv.null-literal"]
	add := func(fields []string) {
		for i, field := range fields[:min(len(fields), len(header))] {
			if !hasNull || field != null {
				in.root.parts[i].addText(field, in.locale)
			}
		}
	}
	if !headed {
		add(sketch.First)
	}
	for fields := range sketch.Rest {
		add(fields)
	}
	if _, told := in.hinted[headerKey]; headed && !told && !slices.ContainsFunc(in.root.parts, (*column).hasTypedValues) {
		in.note("every column is text, and the first line is taken as the header; if it is a row, set '%s' = 'false'", headerKey)
	}
	return nil
}

// isHeader takes a record for the header unless it holds a number, a date or the like.
func (in *inference) isHeader(first []string) bool {
	if told := strings.ToLower(in.hinted[headerKey]); told == "true" || told == "false" {
		return told == "true"
	}
	at := slices.IndexFunc(first, func(field string) bool {
		var c column
		c.addText(field, in.locale)
		return c.hasTypedValues() && !c.dataType().Equal(types.String)
	})
	if at >= 0 {
		in.note("the first line holds %s, so it is taken as a row; if it is the header, set '%s' = 'true'", diag.Quote(first[at]), headerKey)
	}
	return at < 0
}

// nameColumns makes up a name where the header has none, or one that is taken.
func (in *inference) nameColumns() {
	written := map[string]bool{}
	for _, name := range in.header {
		written[name] = true
	}
	for i, name := range in.header {
		for name == "" || in.root.byName[name] != nil || name != in.header[i] && written[name] {
			if name == "" {
				name = fmt.Sprint("col", i+1)
			} else {
				name = fmt.Sprint(name, "_", i+1)
			}
		}
		in.root.part(name)
	}
}

// checkTop refuses titles that the reader could not get past: it finds the rows by the names in the header.
func (in *inference) checkTop(sketch csvfmt.Sketch, headed bool) error {
	switch {
	case sketch.Titles == 0:
		return nil
	case !headed || !slices.EqualFunc(in.header, in.root.parts, func(name string, c *column) bool { return name == c.name }):
		return diag.Errorf(diag.ErrBadValue, "the first lines are narrower than %s, which is no header with a distinct name for each column: "+
			"remove those lines, set '%s', or declare the table", diag.Quote(strings.Join(sketch.First, sketch.Delimiter)), delimiterKey)
	}
	in.note("skipped what is above the header %s", diag.Quote(strings.Join(sketch.First, sketch.Delimiter)))
	return nil
}
