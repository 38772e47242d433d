package calc

import (
	"context"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/vec"
)

type values struct {
	node *plan.Values
	env  *expr.Env
	err  error
	// deferred is the feed, if the rows are still to be given.
	deferred *dataflow.Feed
}

// NewValues returns a source that gives the rows of a VALUES clause as one commit.
func NewValues(node *plan.Values, env *expr.Env) dataflow.Source {
	return &values{node: node, env: env}
}

func (*values) Bounded() bool { return true }

// Attach gives the rows before the job starts, so that even its first epoch has them.
// Those that call the host's code wait for Run, since the engine is locked until then.
func (v *values) Attach(feed *dataflow.Feed) {
	if slices.ContainsFunc(plan.Exprs(v.node), expr.IsForeign) {
		v.deferred = feed
		return
	}
	v.err = diag.Contain(func() error { return v.push(feed) })
}

func (v *values) Run(ctx context.Context) error {
	if v.deferred == nil {
		return v.err
	}
	running := *v.env
	running.Lifetime, v.env = ctx, &running
	return v.push(v.deferred)
}

func (v *values) push(feed *dataflow.Feed) error {
	batch := vec.NewBatch(plan.Types(v.node.Output), len(v.node.Rows))
	for _, row := range v.node.Rows {
		for i, e := range row {
			value, err := v.evaluate(e)
			if err != nil {
				return err
			}
			batch.Columns[i].Append(value)
		}
		batch.EndRow(changelog.Insert)
	}
	feed.Push(batch)
	return nil
}

func (v *values) evaluate(e expr.Expr) (vec.Value, error) {
	if literal, ok := e.(*expr.Literal); ok {
		return literal.Value, nil
	}
	return expr.Constant(e, v.env)
}
