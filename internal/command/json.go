package command

import (
	"bufio"
	"encoding/json"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/format/jsonfmt"
	"github.com/freshet-sql/freshet/internal/vec"
)

// jsonWriter writes a line with the columns, and then one for each change.
type jsonWriter struct {
	out  *bufio.Writer
	rows *jsonfmt.RowWriter
}

func newJSONWriter(out *bufio.Writer, fields []changelog.Field) jsonWriter {
	type column struct {
		Name string `json:"name"`
		Type string `json:"type"`
	}
	columns := make([]column, len(fields))
	for i, field := range fields {
		columns[i] = column{field.Name, TypeName(field.Type)}
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(map[string][]column{"columns": columns})
	return jsonWriter{out, jsonfmt.NewRowWriter(fields)}
}

// TypeName spells a type as Flink reports it for a result.
func TypeName(t changelog.Type) string {
	switch t.ID {
	case changelog.TypeIntervalMonths:
		return "INTERVAL MONTH"
	case changelog.TypeIntervalTime:
		return "INTERVAL SECOND(3)"
	}
	return t.String()
}

func (w jsonWriter) Write(batch *vec.Batch) {
	for row := range batch.Len {
		line := append(append(w.out.AvailableBuffer(), `{"op":"`...), batch.Kind(row).String()...)
		line = w.rows.Append(append(line, `","row":`...), batch, row)
		_, _ = w.out.Write(append(line, "}\n"...))
	}
}

func (jsonWriter) End() {}
