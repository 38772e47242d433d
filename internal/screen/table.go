package screen

import (
	"bufio"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/format/display"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Table draws a result as a table that grows downwards. The first rows set the widths.
// A longer value widens its column from there on.
type Table struct {
	out       *bufio.Writer
	fields    []changelog.Field
	zone      *time.Location
	withKinds bool
	widths    []int
	headed    bool
	widest    int // if not 0, longer values are cut
	count     int64
}

// NewTable returns a table that has drawn nothing yet. withKinds adds a column for the kind of each change.
func NewTable(out *bufio.Writer, fields []changelog.Field, zone *time.Location, withKinds bool) *Table {
	return &Table{out: out, fields: fields, zone: zone, withKinds: withKinds}
}

// NewReport returns the writer for the result of SHOW, DESCRIBE, EXPLAIN and the like.
func NewReport(out *bufio.Writer, fields []changelog.Field) ResultWriter {
	if fields[0].Name == "result" {
		return textWriter{out}
	}
	return NewTable(out, fields, nil, false)
}

// widestPadding stops one long value from spreading out every other row.
const widestPadding = 60

// Write implements [ResultWriter].
func (w *Table) Write(batch *vec.Batch) {
	lines := make([][]string, batch.Len)
	for row := range lines {
		if w.withKinds {
			lines[row] = append(lines[row], batch.Kind(row).String())
		}
		for i, field := range w.fields {
			cell := Printable(w.show(batch.Columns[i].Get(row), field.Type))
			if w.widest > 0 && !types.IsNumeric(field.Type) {
				cell = clip(cell, w.widest)
			}
			lines[row] = append(lines[row], cell)
		}
	}
	if !w.headed {
		w.drawHead(lines)
	}
	w.fit(lines...)
	for _, cells := range lines {
		w.drawLine(cells)
	}
	w.count += int64(batch.Len)
}

func (w *Table) show(value vec.Value, t changelog.Type) string {
	if t.ID == changelog.TypeTimestampLTZ && !value.IsNull() {
		value, t = vec.StampValue(value.Stamp().ToWall(w.zone), t.Precision), types.Timestamp(t.Precision)
	}
	return string(display.Append(nil, value, t))
}

func (w *Table) drawHead(lines [][]string) {
	var names []string
	if w.withKinds {
		names = append(names, "op")
	}
	for _, field := range w.fields {
		names = append(names, Printable(field.Name))
	}
	if w.headed = true; w.widths == nil {
		w.widths = make([]int, len(names))
	}
	w.fit(names)
	w.fit(lines...)
	w.drawRule()
	w.drawLine(names)
	w.drawRule()
}

func (w *Table) fit(lines ...[]string) {
	for _, cells := range lines {
		for i, cell := range cells {
			w.widths[i] = max(w.widths[i], min(textWidth(cell), widestPadding))
		}
	}
}

func (w *Table) drawRule() {
	for _, width := range w.widths {
		_, _ = w.out.WriteString("+" + strings.Repeat("-", width+2))
	}
	_, _ = w.out.WriteString("+\n")
}

func (w *Table) drawLine(cells []string) {
	for i, cell := range cells {
		padding := strings.Repeat(" ", max(w.widths[i]-textWidth(cell), 0))
		if field := i - (len(cells) - len(w.fields)); field >= 0 && types.IsNumeric(w.fields[field].Type) {
			cell, padding = padding, cell
		}
		_, _ = w.out.WriteString("| " + cell + padding + " ")
	}
	_, _ = w.out.WriteString("|\n")
}

// End implements [ResultWriter].
func (w *Table) End() {
	w.drawFoot()
	_, _ = w.out.WriteString(Rows(w.count) + "\n")
}

func (w *Table) drawFoot() {
	if !w.headed {
		w.drawHead(nil)
	} else if w.count > 0 {
		w.drawRule()
	}
}

// textWriter prints a result that is a document, such as a plan.
type textWriter struct{ out *bufio.Writer }

func (w textWriter) Write(batch *vec.Batch) {
	for _, text := range batch.Columns[0].Strings {
		for line := range strings.Lines(text) {
			_, _ = w.out.WriteString(Printable(strings.TrimRight(line, "\r\n")) + "\n")
		}
	}
}

func (textWriter) End() {}
