package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/quote"
)

// createStatement writes the statement that would declare a table or view again, laid out as Flink does.
func (x *execution) createStatement(object catalog.Object) string {
	if view, ok := object.(*catalog.View); ok {
		var columns []string
		for _, field := range view.Fields {
			columns = append(columns, quote.Name(field.Name))
		}
		return createHead(view.Header, "VIEW", columns) + "AS " + diag.RedactHints(view.Text) + "\n"
	}
	table := object.(*catalog.Table)
	var parts, options []string
	for _, column := range table.Columns {
		parts = append(parts, columnDefinition(column))
	}
	if view := table.Materialized; view != nil {
		if parts = []string{quoteNames(table.ColumnNames())}; len(table.PrimaryKey) > 0 {
			parts = append(parts, "PRIMARY KEY ("+quoteNames(table.PrimaryKey)+") NOT ENFORCED")
		}
		return createHead(table.Header, "MATERIALIZED VIEW", parts) + "AS " + diag.RedactHints(view.Text) + "\n"
	}
	if w := table.Watermark; w != nil {
		parts = append(parts, "WATERMARK FOR "+quote.Name(w.Column.Text)+" AS "+w.Text)
	}
	if key := table.PrimaryKey; len(key) > 0 {
		parts = append(parts, fmt.Sprintf("CONSTRAINT %s PRIMARY KEY (%s) NOT ENFORCED", quote.Name("PK_"+strings.Join(key, "_")), quoteNames(key)))
	}
	text := createHead(table.Header, "TABLE", parts)
	if len(table.PartitionedBy) > 0 {
		text += "PARTITIONED BY (" + quoteNames(table.PartitionedBy) + ")\n"
	}
	shown := x.shownOptions(table)
	for _, key := range slices.Sorted(maps.Keys(shown)) {
		options = append(options, quote.Text(key)+" = "+quote.Text(shown[key]))
	}
	if options != nil {
		text += "WITH " + block(options)
	}
	return text
}

func createHead(header catalog.Header, kind string, parts []string) string {
	if header.Temporary {
		kind = "TEMPORARY " + kind
	}
	text := fmt.Sprintf("CREATE %s %s.%s.%s %s", kind,
		quote.Name(catalog.DefaultCatalog), quote.Name(header.Name.Database), quote.Name(header.Name.Object), block(parts))
	if header.Comment != "" {
		text += "COMMENT " + quote.Text(header.Comment) + "\n"
	}
	return text
}

func block(lines []string) string { return "(\n  " + strings.Join(lines, ",\n  ") + "\n)\n" }

func columnDefinition(column ast.ColumnDef) string {
	words := []string{quote.Name(column.Name.Text)}
	if column.Computed == nil {
		words = append(words, fullTypeName(column.Type))
	}
	if column.NotNull {
		words = append(words, "NOT NULL")
	}
	if origin := columnOrigin(column); origin != "" {
		words = append(words, origin)
	}
	if column.Comment != "" {
		words = append(words, "COMMENT", quote.Text(column.Comment))
	}
	return strings.Join(words, " ")
}

func fullTypeName(t changelog.Type) string {
	if t.ID == changelog.TypeString && t.Precision == 0 {
		return "VARCHAR(2147483647)"
	}
	return t.String()
}

// columnOrigin says where a column that is not physical comes from.
func columnOrigin(column ast.ColumnDef) string {
	if column.Computed != nil {
		return "AS " + column.Computed.Text
	}
	if column.Metadata == "" {
		return ""
	}
	text := "METADATA"
	if column.Metadata != column.Name.Text {
		text += " FROM " + quote.Text(column.Metadata)
	}
	if column.Virtual {
		text += " VIRTUAL"
	}
	return text
}

func quoteNames(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote.Name(name)
	}
	return strings.Join(quoted, ", ")
}

// shownOptions returns a table's options without their secrets. Any option that its connector does not know may be a misspelt one.
func (x *execution) shownOptions(table *catalog.Table) map[string]string {
	shown := map[string]string{}
	for key, value := range table.Options {
		shown[key] = diag.Redact(key, value)
	}
	if len(shown) == 0 {
		return nil
	}
	connector, described, err := x.ends.connect(table, table.Readable(), nil)
	if err != nil {
		return shown
	}
	// Only what these look up matters.
	if connector.NewSource != nil {
		_, _ = connector.NewSource(described)
	}
	if connector.NewSink != nil {
		_, _ = connector.NewSink(described)
	}
	for _, key := range described.Options.Unknown() {
		shown[key] = diag.Hidden
	}
	return shown
}
