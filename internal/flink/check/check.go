// Package check finds what Apache Flink would refuse in a script, or answer differently. It plans each statement
// and runs none. docs/scaling-out.md lists what it looks for.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/timeattr"
)

// Finding is one thing that stands between a script and Flink. It quotes no option's value.
type Finding struct {
	Line, Column int
	// Blocks means that Flink would refuse the script or surely answer differently. Otherwise that depends on the data or the cluster.
	Blocks          bool
	Problem, Remedy string
}

func (f Finding) String() string {
	severity := "warning"
	if f.Blocks {
		severity = "error"
	}
	return fmt.Sprintf("%s: line %d, column %d: %s\n  remedy: %s", severity, f.Line, f.Column, f.Problem, f.Remedy)
}

// Config is what is known beside the script.
type Config struct {
	Connectors []connectors.Connector
	// Factories names the classes that provide Flink's connectors and formats. It is nil if there is no installation to look at.
	Factories []string
	// Remote means that the cluster may be on other machines.
	Remote bool
}

// mostFindings limits the errors, and likewise the warnings.
const mostFindings = 100

type checker struct {
	Config
	ctx      context.Context
	script   *ast.Script
	engine   *engine.Engine
	findings []Finding
	counts   map[bool]int // of the findings, by whether they block
	said     map[string]bool

	settings map[string]ast.Option
	database string
	declared map[catalog.Name]*ast.CreateTable
	// broken holds the names of tables and views that could not be declared. What uses them is not planned.
	broken map[string]bool
	// calls holds where each function was last called, for the parts of a plan that have no place.
	calls map[string]diag.Pos
	// descriptors holds the place of each DESCRIPTOR's column, which tells a window function from the older form in GROUP BY.
	descriptors map[diag.Pos]bool
	// selects holds the SELECT in which each call with OVER stands.
	selects map[diag.Pos]*ast.Select

	statement ast.Statement
	// unplannable means that a finding about the statement is also why planning would fail.
	unplannable bool
}

// Script returns the findings in the order of their places.
func Script(ctx context.Context, script *ast.Script, config Config) ([]Finding, error) {
	e, err := engine.New(engine.Config{
		Connectors: config.Connectors, Clock: timeattr.SystemClock{}, Logger: slog.New(slog.DiscardHandler),
		Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: io.Discard, Unfed: true,
	})
	if err != nil {
		return nil, err
	}
	defer e.Close()
	c := &checker{
		Config: config, ctx: ctx, script: script, engine: e, counts: map[bool]int{}, said: map[string]bool{},
		settings: map[string]ast.Option{}, database: catalog.DefaultDatabase, declared: map[catalog.Name]*ast.CreateTable{},
		broken: map[string]bool{}, calls: map[string]diag.Pos{}, descriptors: map[diag.Pos]bool{}, selects: map[diag.Pos]*ast.Select{},
	}
	for _, c.statement = range script.Statements {
		if c.checkStatement(); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	c.checkTypes()
	slices.SortStableFunc(c.findings, func(a, b Finding) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return c.findings, nil
}

func (c *checker) block(at diag.Pos, problem, remedy string) { c.add(at, true, problem, remedy) }
func (c *checker) warn(at diag.Pos, problem, remedy string)  { c.add(at, false, problem, remedy) }

func (c *checker) add(at diag.Pos, blocks bool, problem, remedy string) {
	if c.counts[blocks] < mostFindings && c.first(fmt.Sprint(at.Offset, problem)) {
		c.addError(cmp.Or(at, c.statement.Position()).Wrap(errors.New(problem)), blocks, remedy)
	}
}

func (c *checker) addError(err error, blocks bool, remedy string) {
	if c.counts[blocks] == mostFindings {
		return
	}
	finding := Finding{Blocks: blocks, Problem: err.Error(), Remedy: remedy}
	if placed, ok := errors.AsType[*diag.Error](err); ok {
		finding.Line, finding.Column, finding.Problem = placed.Line, placed.Column, placed.Err.Error()
	}
	c.findings = append(c.findings, finding)
	c.counts[blocks]++
}

// first reports whether something comes up for the first time.
func (c *checker) first(what string) bool {
	said := c.said[what]
	c.said[what] = true
	return !said
}

func (c *checker) checkStatement() {
	c.unplannable = false
	switch s := c.statement.(type) {
	case *ast.Set:
		c.checkSet(s)
		return
	case *ast.Reset:
		c.reset(s)
		return
	case *ast.Show, *ast.Describe, *ast.Explain:
		c.skipped()
		return
	case *ast.Query:
		c.block(s.Pos, "the rows of a bare query have nowhere to go on a cluster", "INSERT them into a table, or remove the query")
	case *ast.CreateMaterializedView:
		c.block(s.Pos, "Flink keeps no MATERIALIZED VIEW in memory", "use CREATE VIEW, and INSERT its rows into a table with a primary key, such as one of jdbc or upsert-kafka")
		c.statement = &s.CreateView
	case *ast.Drop:
		switch s.Object {
		case "JOB":
			c.block(s.Pos, "Flink has no DROP JOB", "remove it: a submitted job starts without state")
			return
		case "MATERIALIZED VIEW":
			c.block(s.Pos, "Flink keeps no MATERIALIZED VIEW in memory", "use DROP VIEW")
			c.statement = &ast.Drop{Pos: s.Pos, Object: "VIEW", Name: s.Name, IfExists: true}
		}
	}
	c.checkSyntax()
	if !c.unplannable {
		c.rehearse()
	}
	c.noteDeclaration()
}

func (c *checker) skipped() {
	c.warn(c.statement.Position(), "a statement that only shows something is not sent to Flink", "use freshet run to see its result")
}

// rehearse carries a statement out as far as its plan.
func (c *checker) rehearse() {
	tables := &tables{checker: c}
	_, err := c.engine.Execute(c.ctx, engine.Request{Statement: c.statement, Settings: c.planningSettings(), Rehearsal: &engine.Rehearsal{
		Tables: func(own catalog.Tables) catalog.Tables {
			tables.own = own
			return tables
		},
		Planned: func(graph plan.Graph) {
			c.checkPlan(graph)
			c.checkJob(graph, tables)
		},
	}})
	if err != nil {
		c.unplannable = true
		c.addError(err, true, "correct the statement, which freshet refuses too")
	}
}

func (c *checker) noteDeclaration() {
	switch s := c.statement.(type) {
	case *ast.CreateView:
		c.broken[s.Name.Last().Text] = c.unplannable
	case *ast.CreateTable:
		c.broken[s.Name.Last().Text] = c.unplannable
		if name := c.qualify(s.Name); c.declared[name] == nil || !s.IfNotExists {
			c.declared[name] = s
		}
	case *ast.Use:
		if !s.Catalog {
			c.database = s.Name.Last().Text
		}
	}
}

func (c *checker) qualify(path ast.Path) catalog.Name {
	if len(path) > 1 {
		return catalog.Name{Database: path[len(path)-2].Text, Object: path.Last().Text}
	}
	return catalog.Name{Database: c.database, Object: path.Last().Text}
}
