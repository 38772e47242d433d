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
}

// NewValues returns a source that gives the rows of a VALUES clause as one commit.
func NewValues(node *plan.Values, env *expr.Env) dataflow.Source {
	return &values{node: node, env: env}
}

func (*values) Bounded() bool { return true }

// Attach gives the rows before the job starts, so that even its first epoch has them.
// Those that call the host's code come later, since the engine is locked until then.
func (v *values) Attach(feed *dataflow.Feed) {
	switch {
	case feed.Resumed():
		feed.Complete()
	case slices.ContainsFunc(plan.Exprs(v.node), expr.IsForeign):
		feed.Compute(func(ctx context.Context) (*vec.Batch, error) {
			running := *v.env
			running.Lifetime, v.env = ctx, &running
			return v.rows()
		})
	default:
		var batch *vec.Batch
		err := diag.Contain(func() (err error) {
			batch, err = v.rows()
			return err
		})
		feed.Give(batch, err)
	}
}

func (*values) Detach() {}

func (v *values) rows() (*vec.Batch, error) {
	batch := vec.NewBatch(plan.Types(v.node.Output), len(v.node.Rows))
	for _, row := range v.node.Rows {
		for i, e := range row {
			value, err := v.evaluate(e)
			if err != nil {
				return nil, err
			}
			batch.Columns[i].Append(value)
		}
		batch.EndRow(changelog.Insert)
	}
	return batch, nil
}

func (v *values) evaluate(e expr.Expr) (vec.Value, error) {
	if literal, ok := e.(*expr.Literal); ok {
		return literal.Value, nil
	}
	return expr.Constant(e, v.env)
}
