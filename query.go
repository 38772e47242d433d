package freshet

import (
	"context"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/govalue"
	"github.com/freshet-sql/freshet/internal/result"
)

// Encoding says, among the arguments of [Query], which changes describe the result.
// Query refuses one that its SQL cannot give.
type Encoding uint8

// The encodings.
const (
	// AsRetract, the default, suits every query. An update is the old row as -U, then the new as +U.
	AsRetract Encoding = iota
	// AsUpsert gives an update as just the new row, which replaces the one with the same [Result.Key].
	// It needs a query that has a key, or only inserts.
	AsUpsert
	// AsAppend promises that every change is an insert.
	AsAppend
)

func (e Encoding) mode() changelog.Mode {
	return map[Encoding]changelog.Mode{AsRetract: changelog.Retract, AsUpsert: changelog.Upsert, AsAppend: changelog.Append}[e]
}

// Query starts one query, which runs until its input ends, ctx ends or the result is closed. It sees
// the rows that its tables hold and every later write. EXPLAIN, SHOW and DESCRIBE are queries too.
//
// T is usually a struct. A field is matched to a column by its `sql:"name"` tag, or else by its name,
// ignoring case and underscores. A field that can meet NULL must be a pointer or an [database/sql.Null].
// T may also be [changelog.Row], map[string]any, or for a single column, that column's Go type.
func Query[T any](ctx context.Context, e *Engine, sql string, args ...any) (*Result[T], error) {
	var whenBehind []WhenBehind
	args = slices.DeleteFunc(slices.Clone(args), func(arg any) bool {
		choice, ok := arg.(WhenBehind)
		if ok {
			whenBehind = append(whenBehind, choice)
		}
		return ok
	})
	request, err := parseOne("Query", sql, args)
	if err != nil {
		return nil, err
	}
	if !engine.GivesRows(request.Statement) {
		return nil, request.Statement.Position().Errorf("this statement gives no rows, so it needs Exec or Submit rather than Query")
	}
	if request.WhenBehind, err = policyOf(whenBehind, result.Block); err != nil {
		return nil, err
	}
	r := &Result[T]{engine: e.core}
	request.Check = func(outline engine.Outline) (err error) {
		r.decoder, err = govalue.NewDecoder[T](outline.Fields)
		return err
	}
	outcome, err := e.core.Execute(ctx, request)
	if err != nil {
		return nil, err
	}
	r.queue, r.job, r.stop = outcome.Result.Queue, outcome.Job, outcome.Result.Close
	return r, nil
}
