package csvfmt

import (
	"strings"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/format/stream"
)

// SkipsTop reports whether a table would leave out the top of a file that starts with some text, as a header or a title.
func SkipsTop(config connectors.FormatConfig, text string) bool {
	d, err := newDialect(config)
	if err != nil {
		return false
	}
	_, firstRow := newParser(d, nil).findLayout(strings.TrimPrefix(text, "\uFEFF"), true, &stream.Output{})
	return firstRow > 0
}
