package freshet

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/engine"
)

// Restriction goes among the arguments of a call, and holds back SQL that someone else has written.
// What it forbids is [ErrInvalid]. The zero Restriction is [Sandboxed].
type Restriction struct {
	listed bool
	tables []string
}

// Sandboxed keeps the SQL of an Exec, a Query or a Submit from choosing any file, server or stream, and from
// changing the engine's settings. It refuses a new table that would have a 'connector', OPTIONS hints,
// SET, RESET, USE, DROP JOB and SHOW CREATE.
//
// The tables that the host has declared work as declared. The SQL can read, write, drop and hide every one of them.
func Sandboxed() Restriction { return Restriction{} }

// OnlyTables is [Sandboxed] for a [Query] to which no tables and views exist but some, which are named as in SQL.
// A plain view needs all that it reads in the list too. A materialized view does not, so it can show part of a table.
func OnlyTables(names ...string) Restriction { return Restriction{true, slices.Clone(names)} }

func (r Restriction) apply(request *engine.Request, query bool) error {
	switch request.Sandboxed = true; {
	case !r.listed:
		return nil
	case !query || request.Only != nil:
		return diag.Errorf(diag.ErrInvalid, "only Query takes OnlyTables, and only once")
	}
	request.Only = make([]ast.Path, len(r.tables))
	for i, name := range r.tables {
		var err error
		if request.Only[i], err = parseName(name); err != nil {
			return err
		}
	}
	return nil
}
