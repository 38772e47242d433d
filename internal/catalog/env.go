package catalog

import (
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/plan"
)

// Env is all that planning one job depends on, besides its statements.
type Env struct {
	Catalog  *Catalog
	Database string
	Params   []*expr.Literal
	Tables   Tables
	Expr     *expr.Env
	Planning
	// File, if not nil, infers the table that a path in quotes stands for.
	File func(path string, hinted map[string]string) (*Table, error)
	// Sandboxed means that the statements' own text may name no file, and have no OPTIONS hint.
	Sandboxed bool
	// Interrupted, if not nil, returns the reason to give up planning, once there is one.
	Interrupted func() error
	// Unfolds, if not nil, chooses materialized views to be read as plain ones.
	Unfolds func(*Table) bool
	// Rules, if not nil, are the only rewrites that may be applied.
	Rules []string
}

// Planning holds the settings that shape a plan.
type Planning struct {
	Batch     bool
	MiniBatch bool
	// TTL is that of state for which no hint gives one.
	TTL         plan.TTL
	Materialize Materialization
}

// Materialization says when a keyed sink gets a materialize step.
type Materialization uint8

// The values of 'table.exec.sink.upsert-materialize'.
const (
	MaterializeIfNeeded Materialization = iota
	MaterializeNever
	MaterializeAlways
)

// Tables opens the tables that statements name. It touches nothing outside.
type Tables interface {
	// Source returns the same Source each time for one table with the same hinted options.
	Source(table *Table, hinted map[string]string) (*plan.Source, error)
	Target(table *Table, hinted map[string]string, overwrite bool, partition map[string]string) (*plan.Target, error)
}
