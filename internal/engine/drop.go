package engine

import (
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/checkpoint"
	"github.com/freshet-sql/freshet/internal/diag"
)

// dropJob discards the state of a job that is not running.
func (x *execution) dropJob(statement *ast.Drop) error {
	name, c := checkpoint.Name{Kind: checkpoint.Job, Name: statement.Name[0].Text}, x.checkpoints
	if slices.ContainsFunc(x.jobs, func(job *Job) bool { return job.stateName() == name }) {
		return statement.Name[0].Errorf("the job %s is running; stop it first", diag.Quote(name.Name))
	}
	known := c != nil && c.store == nil // nothing can be said before the start
	if c != nil && c.store != nil {
		_, known = c.store.Owner(name)
	}
	if !known && !statement.IfExists {
		return statement.Name[0].Errorf("no job named %s has state", diag.Quote(name.Name))
	}
	c.discard(name, nil)
	return nil
}

func (x *execution) drop(statement *ast.Drop) error {
	switch statement.Object {
	case "DATABASE":
		return x.dropDatabase(statement)
	case "JOB":
		return x.dropJob(statement)
	}
	kind, quoted := strings.ToLower(statement.Object), diag.Quote(statement.Name.String())
	name, err := x.catalog.Qualify(statement.Name, x.database)
	object := x.catalog.Get(name, statement.Temporary)
	switch at := statement.Name[0]; {
	case !statement.Temporary && x.catalog.Get(name, true) != nil:
		return at.Errorf("%s is temporary; drop it with DROP TEMPORARY %s", quoted, strings.ToUpper(x.catalog.Get(name, true).Kind()))
	case object != nil && object.Kind() == kind:
		return at.Wrap(x.dropObjects(object))
	case statement.IfExists:
		// State can outlive its declaration.
		if owns, ok := map[string]checkpoint.Kind{"table": checkpoint.Table, "materialized view": checkpoint.View}[kind]; ok && object == nil {
			x.checkpoints.discard(checkpoint.Name{Kind: owns, Name: name.String()}, nil)
		}
		return nil
	case err != nil:
		return err
	case object != nil:
		return at.Errorf("%s is a %s, not a %s", quoted, object.Kind(), kind)
	case x.catalog.Visible(name) != nil:
		return at.Errorf("%s is not temporary", quoted)
	default:
		return at.Errorf("unknown %s %s%s", kind, quoted, diag.Suggest(name.Object, x.catalog.Names(name.Database)))
	}
}

func (x *execution) dropDatabase(statement *ast.Drop) error {
	name, err := x.catalog.Database(statement.Name)
	objects, at := x.catalog.Objects(name), statement.Name.Last()
	switch {
	case err != nil && statement.IfExists:
		return nil
	case err != nil:
		return err
	case name == x.database:
		return at.Errorf("the database %s is in use; USE another one first", diag.Quote(name))
	case len(objects) > 0 && !statement.Cascade:
		return at.Errorf("the database %s is not empty; add CASCADE to drop what it holds", diag.Quote(name))
	}
	if err := x.dropObjects(objects...); err != nil {
		return at.Wrap(err)
	}
	x.catalog.RemoveDatabase(name)
	return nil
}

// dropObjects drops all of them or none. A running job would wait for ever on a fed table or a view that is gone.
func (x *execution) dropObjects(objects ...catalog.Object) error {
	going := map[*View]bool{}
	for _, object := range objects {
		if table, _ := object.(*catalog.Table); x.views[table] != nil {
			going[x.views[table]] = true
		}
	}
	for _, object := range objects {
		table, _ := object.(*catalog.Table)
		for _, job := range x.jobs {
			if !going[job.view] && (slices.Contains(job.reads, x.fed[table]) || slices.Contains(job.writes, x.fed[table]) || slices.Contains(job.follows, x.views[table])) {
				return diag.Errorf(diag.ErrInvalid, "the %s %s is in use by %s", table.Kind(), diag.Quote(table.Name.String()), job.Name)
			}
		}
	}
	// This comes before their jobs stop, or a checkpoint under way would take those for failed, and leave out their clusters.
	for v := range going {
		x.checkpoints.discard(checkpoint.Name{Kind: checkpoint.View, Name: v.Name}, v.job)
	}
	for _, object := range objects {
		table, _ := object.(*catalog.Table)
		fedTable := x.fed[table]
		if x.remove(object); fedTable != nil {
			x.checkpoints.discard(tableName(fedTable), nil)
		}
	}
	return nil
}

func (x *execution) remove(object catalog.Object) {
	x.catalog.Remove(object)
	switch table, _ := object.(*catalog.Table); {
	case x.views[table] != nil:
		x.dropView(table)
	case x.fed[table] != nil:
		x.fed[table].Drop()
		delete(x.mismatches, x.fed[table])
		delete(x.fed, table)
	}
}
