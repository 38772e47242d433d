package bind

import (
	"maps"
	"slices"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/units"
)

// Hints other than OPTIONS and STATE_TTL steer Flink's choice of algorithm, and are ignored.

// checkHints keeps sandboxed SQL from pointing a table elsewhere. A view's hints were checked when it was created.
func (b binder) checkHints(hints []ast.Hint) error {
	for _, hint := range hints {
		if hint.Name == "OPTIONS" && b.Sandboxed && len(b.views) == 0 {
			return hint.Errorf("an OPTIONS hint is not allowed in sandboxed SQL")
		}
	}
	return nil
}

// hintedOptions returns the options of the OPTIONS hints, or nil.
func hintedOptions(hints []ast.Hint) map[string]string {
	var options map[string]string
	for _, hint := range hints {
		if hint.Name != "OPTIONS" {
			continue
		}
		if options == nil {
			options = map[string]string{}
		}
		for _, option := range hint.Options {
			options[option.Key] = option.Value
		}
	}
	return options
}

// stateTTLs is the STATE_TTL hints of one SELECT, by table name or alias.
type stateTTLs map[string]stateTTL

type stateTTL struct {
	diag.Pos
	ttl plan.TTL
}

func hintedTTLs(hints []ast.Hint) (stateTTLs, error) {
	ttls := stateTTLs{}
	for _, hint := range hints {
		if hint.Name != "STATE_TTL" {
			continue
		}
		if len(hint.Options) == 0 {
			return nil, hint.Errorf("STATE_TTL needs a table and a time, as in STATE_TTL('orders' = '1d')")
		}
		for _, option := range hint.Options {
			ttl, err := units.Duration(option.Value)
			if err != nil {
				return nil, option.Errorf("the STATE_TTL of %s cannot be %s: %w", diag.Quote(option.Key), diag.Quote(option.Value), err)
			}
			ttls[option.Key] = stateTTL{option.Pos, plan.TTL(ttl.Microseconds())}
		}
	}
	return ttls, nil
}

// check refuses a hint for a table that the FROM clause lacks.
func (ttls stateTTLs) check(from Relation) error {
	names := from.tableNames()
	for _, name := range slices.Sorted(maps.Keys(ttls)) {
		if !slices.Contains(names, name) {
			return ttls[name].Errorf("STATE_TTL names %s, which is not in FROM%s", diag.Quote(name), diag.Suggest(name, names))
		}
	}
	return nil
}

// of returns the time to live for the state of an operator's input: the hinted one if that is a single table.
func (ttls stateTTLs) of(input Relation, fallback plan.TTL) plan.TTL {
	if len(ttls) == 0 {
		return fallback
	}
	if names := input.tableNames(); len(names) == 1 {
		if hint, ok := ttls[names[0]]; ok {
			return hint.ttl
		}
	}
	return fallback
}

func (r Relation) tableNames() (names []string) {
	seen := map[string]bool{}
	for _, column := range r.Columns {
		if last := len(column.table) - 1; last >= 0 && !seen[column.table[last]] {
			names, seen[column.table[last]] = append(names, column.table[last]), true
		}
	}
	return names
}
