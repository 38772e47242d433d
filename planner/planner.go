// Package planner turns statements into graphs of steps: it binds them, rewrites them by named
// rules, infers each step's changelog mode and keys, and explains the result.
//
// The package serves freshet's engine. It works on the engine's internal types,
// and a program that embeds freshet has no need of it.
package planner

import (
	"errors"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/planner/internal/bind"
	"github.com/freshet-sql/freshet/planner/internal/infer"
	"github.com/freshet-sql/freshet/planner/internal/rules"
)

// Query plans a query whose result is read in the given encoding.
func Query(env *catalog.Env, query *ast.Query, encoding changelog.Mode) (plan.Graph, error) {
	return planned(env, func(binder *bind.Env) ([]*plan.Sink, error) {
		r, err := binder.Query(query)
		target := &plan.Target{Fields: fields(r), Mode: encoding}
		return []*plan.Sink{{Pos: query.Pos, Input: r.Node, Target: target, Values: r.Values()}}, err
	})
}

// View plans the query of a materialized view, and completes its target.
func View(env *catalog.Env, query *ast.Query, target *plan.Target) (plan.Graph, error) {
	return planned(env, func(binder *bind.Env) ([]*plan.Sink, error) {
		binder.Materialized = true
		r, err := binder.Query(query)
		return []*plan.Sink{{Pos: query.Pos, Input: r.Node, Target: target, Values: r.Values()}}, err
	})
}

// Rules names the rewrites that may be applied in an environment.
func Rules(env *catalog.Env) []string {
	if env.Rules != nil {
		return env.Rules
	}
	return rules.Names()
}

// Inserts plans INSERT statements that run as one job.
func Inserts(env *catalog.Env, inserts ...*ast.Insert) (plan.Graph, error) {
	return planned(env, func(binder *bind.Env) (sinks []*plan.Sink, err error) {
		sinks = make([]*plan.Sink, len(inserts))
		for i := 0; i < len(inserts) && err == nil; i++ {
			sinks[i], err = binder.Insert(inserts[i])
		}
		return sinks, err
	})
}

// planned binds and rewrites the statements of one job. If the job cannot take the retractions of a view's
// filter on the clock, that filter judges each row once, as in Flink.
func planned(env *catalog.Env, statements func(*bind.Env) ([]*plan.Sink, error)) (plan.Graph, error) {
	binder := bind.NewEnv(env)
	binder.LiveViews = !env.Batch
	graph, err := finish(binder, statements)
	if err != nil && binder.HasLiveFilter && !errors.Is(err, diag.ErrLimit) {
		return finish(bind.NewEnv(env), statements)
	}
	return graph, err
}

// Columns checks a query and returns its columns.
func Columns(env *catalog.Env, query *ast.Query) ([]changelog.Field, error) {
	r, err := bind.NewEnv(env).Query(query)
	return fields(r), err
}

// CompleteTable checks a table's computed columns and watermark, and gives those columns their types.
func CompleteTable(env *catalog.Env, table *catalog.Table) error {
	return bind.NewEnv(env).CompleteTable(table)
}

func fields(r bind.Relation) []changelog.Field {
	fields := plan.Fields(r.Values())
	for i, column := range r.Columns {
		fields[i].Name = column.Name
	}
	return fields
}

func finish(binder *bind.Env, statements func(*bind.Env) ([]*plan.Sink, error)) (plan.Graph, error) {
	sinks, err := statements(binder)
	if err != nil {
		return nil, err
	}
	context := &rules.Context{Cache: infer.Cache{Batch: binder.Batch}, Env: binder.Env, IDs: &binder.IDs, Effort: binder.Effort}
	for i, sink := range sinks {
		if sinks[i], err = context.Apply(sink); err != nil {
			return nil, err
		}
	}
	return newGraph(context, sinks), nil
}
