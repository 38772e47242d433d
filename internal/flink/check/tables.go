package check

import (
	"maps"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/plan"
)

// tables checks each table that the planner opens for one job. It stands in for those that only Flink can use.
type tables struct {
	*checker
	own catalog.Tables
	// endless means that some source has no end, and commits names a sink that Flink commits at checkpoints.
	endless bool
	commits string
}

// use is a table as one statement reads or writes it.
type use struct {
	*checker
	table   *catalog.Table
	options map[string]string // with those of hints
	hinted  map[string]string
	writing bool
}

func (t *tables) check(table *catalog.Table, hinted map[string]string, writing bool) use {
	u := use{t.checker, table, maps.Clone(table.Options), hinted, writing}
	maps.Copy(u.options, hinted)
	u.checkOptions()
	return u
}

// Source implements [catalog.Tables].
func (t *tables) Source(table *catalog.Table, hinted map[string]string) (*plan.Source, error) {
	u := t.check(table, hinted, false)
	source, err := t.own.Source(table, u.localHints())
	if err != nil {
		u.unopened(err)
		columns := table.Readable()
		return &plan.Source{
			Name: table.Name.String(), Fields: columns.Fields(), Key: columns.Positions(table.PrimaryKey),
			Mode: changelog.Append, Bounded: t.batch(), Lookup: u.standInLookup(),
		}, nil
	}
	t.endless = t.endless || !source.Bounded
	return source, nil
}

// standInLookup gives a connector that freshet cannot open the benefit of the doubt. It is never called.
func (u use) standInLookup() *plan.LookupAccess {
	if u.options["connector"] == "" || u.table.Watermark != nil {
		return nil
	}
	return &plan.LookupAccess{}
}

// Target implements [catalog.Tables].
func (t *tables) Target(table *catalog.Table, hinted map[string]string, overwrite bool, partition map[string]string) (*plan.Target, error) {
	u := t.check(table, hinted, true)
	if u.options["connector"] == "filesystem" || u.options["sink.delivery-guarantee"] == "exactly-once" {
		t.commits = table.Name.String()
	}
	if overwrite && !t.batch() {
		t.block(t.statement.Position(), "Flink has INSERT OVERWRITE only in batch mode", "SET 'execution.runtime-mode' = 'batch' before it")
	}
	target, err := t.own.Target(table, u.localHints(), overwrite, partition)
	if err != nil {
		u.unopened(err)
		return &plan.Target{Name: table.Name.String(), Fields: table.Writable().Fields(), Mode: changelog.Retract}, nil
	}
	return target, nil
}

// localHints replaces the options that are right for Flink, but with which freshet's connector would not open here.
func (u use) localHints() map[string]string {
	hints := map[string]string{}
	maps.Copy(hints, u.hinted)
	if _, local := u.localPath(); u.options["connector"] == "filesystem" && !local {
		hints["path"] = "/"
	}
	if u.options["sink.delivery-guarantee"] == "exactly-once" {
		hints["sink.delivery-guarantee"] = "at-least-once"
	}
	return hints
}

func (u use) unopened(err error) {
	if u.options["connector"] != "" {
		u.warn(u.declaration().Pos, "freshet cannot use this table, and so checks less of it: "+err.Error(), "correct it, unless it is meant for Flink alone")
	}
}

func (u use) declaration() *ast.CreateTable {
	if own, ok := u.statement.(*ast.CreateTable); ok && u.qualify(own.Name) == u.table.Name {
		return own
	}
	if declared := u.declared[u.table.Name]; declared != nil {
		return declared
	}
	return &ast.CreateTable{Pos: u.statement.Position()}
}

// at returns where an option was given, or failing that where the table was declared.
func (u use) at(key string) diag.Pos {
	given := func(option ast.Option) bool { return option.Key == key && option.Value == u.options[key] }
	if _, hinted := u.hinted[key]; hinted {
		for node := range ast.All(u.statement) {
			if option, ok := node.(ast.Option); ok && given(option) {
				return option.Pos
			}
		}
	}
	declaration := u.declaration()
	if i := slices.IndexFunc(declaration.Options, given); i >= 0 {
		return declaration.Options[i].Pos
	}
	return declaration.Pos
}
