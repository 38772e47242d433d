package option

import (
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
)

// Format returns the first of formats that has the name in an option.
func Format(options *connectors.Options, key string, formats []connectors.Format) (connectors.Format, error) {
	name, given := options.Lookup(key)
	var names []string
	for _, format := range formats {
		if format.Name == name {
			return format, nil
		}
		names = append(names, format.Name)
	}
	slices.Sort(names)
	known := strings.Join(slices.Compact(names), ", ")
	if !given {
		return connectors.Format{}, diag.Errorf(diag.ErrInvalid, "the option '%s' is missing: want one of %s", key, known)
	}
	return connectors.Format{}, diag.Errorf(diag.ErrInvalid, "unknown format %s: want one of %s%s", diag.Quote(name), known, diag.Suggest(name, names))
}
