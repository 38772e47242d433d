package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/catalog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/fed"
	"github.com/freshet-sql/freshet/internal/plan"
)

// ends opens the tables of one job for the planner.
type ends struct {
	*execution
	sources       []*openSource
	targets       map[*plan.Target]openTarget
	reads, writes []*fed.Table
	follows       []*View
	keeps         *plan.Target // of a materialized view
}

// openSource is a table as a job reads it. One of source, fed and view is set.
type openSource struct {
	*plan.Source
	table  *catalog.Table
	hinted map[string]string
	zone   *time.Location
	// maxDrift is how many microseconds its watermark may run ahead of those that it is joined with.
	maxDrift int64
	// start is the position from which its connector first read, for a rollback that has no checkpoint to go to.
	start string

	backlog connectors.Backlog
	origin  string // is equal for the tables that one reader can serve

	source connectors.Source
	fed    *fed.Table
	view   *View
}

// openTarget is a table as a job writes it. One of its fields is set.
type openTarget struct {
	sink connectors.Sink
	fed  *fed.Table
}

// renewEnds forgets the tables that have been opened, for planning anew.
func (x *execution) renewEnds() {
	x.ends = &ends{execution: x, keeps: x.ends.keeps}
	x.env.Tables = x.ends
}

// Source implements [catalog.Tables].
func (e *ends) Source(table *catalog.Table, hinted map[string]string) (*plan.Source, error) {
	for _, open := range e.sources {
		if open.table == table && maps.Equal(open.hinted, hinted) {
			return open.Source, nil
		}
	}
	columns := table.Readable()
	source := &plan.Source{Name: table.Name.String(), Fields: columns.Fields(), Key: columns.Positions(table.PrimaryKey)}
	open := &openSource{Source: source, table: table, hinted: hinted, zone: e.options.Zone, fed: e.fed[table], view: e.views[table]}
	err := e.readTiming(open)
	switch own := len(withoutTiming(hinted)) == 0; {
	case err != nil:
	case open.view != nil && !own:
		err = diag.Errorf(diag.ErrInvalid, "a materialized view takes no OPTIONS hint")
	case open.view != nil:
		source.Key, e.follows = open.view.Key, append(e.follows, open.view)
		source.Mode, source.Bounded = e.readMode(open.view.Mode)
	case open.fed != nil && own:
		source.Mode, source.Bounded, e.reads = open.fed.Mode, open.fed.Ended(), append(e.reads, open.fed)
		if open.fed.KeepsRows() && !source.Bounded {
			source.Mode, source.Bounded = e.readMode(source.Mode)
		}
	default:
		open.fed, err = nil, e.connectSource(open)
	}
	if err != nil {
		return nil, diag.InTable(table.Name.String(), err)
	}
	source.Fed = open.source == nil
	source.KeepsKeys = source.Fed && source.Key != nil
	e.sources = append(e.sources, open)
	return source, nil
}

// readMode says how a table that keeps its rows is read. Batch mode takes just those of one moment.
func (e *ends) readMode(mode changelog.Mode) (_ changelog.Mode, bounded bool) {
	if e.options.Batch {
		return changelog.Append, true
	}
	return mode, false
}

func (e *ends) connectSource(open *openSource) error {
	connector, table, err := e.connect(open.table, open.table.Readable(), open.hinted)
	if err != nil {
		return err
	}
	if connector.NewSource == nil {
		return diag.Errorf(diag.ErrInvalid, "the connector '%s' can be written but not read", connector.Name)
	}
	source, err := connector.NewSource(table)
	if err = cmp.Or(err, table.Options.Err()); err != nil {
		return err
	}
	open.adopt(source)
	open.Lookup = lookupAccess(source, open.Source, e.retrier())
	_, filters := source.(connectors.FilterSource)
	open.Filters = filters && open.Mode == changelog.Append
	upserts := open.Mode.Has(changelog.UpdateAfter) && !open.Mode.Has(changelog.UpdateBefore)
	if open.NeedsNormalizing = upserts || e.options.DuplicateEvents && open.Mode != changelog.Append; open.NeedsNormalizing && open.Key == nil {
		return diag.Errorf(diag.ErrInvalid, "it needs a PRIMARY KEY, because its changes are upserts or may come twice")
	}
	return nil
}

// Target implements [catalog.Tables].
func (e *ends) Target(table *catalog.Table, hinted map[string]string, overwrite bool, partition map[string]string) (*plan.Target, error) {
	columns := table.Writable()
	target := &plan.Target{Name: table.Name.String(), Fields: columns.Fields(), Key: columns.Positions(table.PrimaryKey)}
	var open openTarget
	var err error
	switch fedTable := e.fed[table]; {
	case table.Materialized != nil:
		err = diag.Errorf(diag.ErrInvalid, "a materialized view gets its rows from its query alone")
	case fedTable == nil || hinted != nil:
		if open.sink, err = e.connectSink(table, hinted, overwrite, partition); err == nil {
			target.Mode = open.sink.Mode()
		}
	case overwrite:
		err = diag.Errorf(diag.ErrInvalid, "a table without a connector cannot be overwritten")
	default:
		if open.fed, target.Mode, e.writes = fedTable, fedTable.Mode, append(e.writes, fedTable); fedTable.Key != nil {
			target.Mode = changelog.Upsert
		}
	}
	if err != nil {
		return nil, diag.InTable(table.Name.String(), err)
	}
	if e.targets == nil {
		e.targets = map[*plan.Target]openTarget{}
	}
	e.targets[target] = open
	return target, nil
}

func (e *ends) connectSink(table *catalog.Table, hinted map[string]string, overwrite bool, partition map[string]string) (connectors.Sink, error) {
	connector, described, err := e.connect(table, table.Writable(), hinted)
	if err != nil {
		return nil, err
	}
	if connector.NewSink == nil {
		return nil, diag.Errorf(diag.ErrInvalid, "the connector '%s' can be read but not written", connector.Name)
	}
	described.Overwrite, described.StaticPartition = overwrite, partition
	sink, err := connector.NewSink(described)
	if err = cmp.Or(err, described.Options.Err()); err != nil {
		return nil, err
	}
	if mode := sink.Mode(); mode != changelog.Append && mode != changelog.Upsert && mode != changelog.Retract {
		return nil, diag.Errorf(diag.ErrInvalid, "the connector '%s' declares the mode [%s], which is not append, upsert or retract", connector.Name, mode)
	}
	return sink, nil
}

// connect finds a table's connector, and describes the table to it.
func (e *ends) connect(table *catalog.Table, columns catalog.Columns, hinted map[string]string) (connectors.Connector, connectors.Table, error) {
	values := maps.Clone(table.Options)
	maps.Copy(values, hinted)
	described := connectors.Table{
		Name: table.Name.String(), PrimaryKey: columns.Positions(table.PrimaryKey), PartitionKeys: columns.Positions(table.PartitionedBy),
		Options: connectors.NewOptions(withoutTiming(values)), Zone: e.options.Zone, Logger: e.config.Logger,
		Stdin: e.config.Stdin, Stdout: e.config.Stdout, Stderr: e.config.Stderr, Checkpointed: e.Name != "" && e.checkpoints != nil,
	}
	for i, field := range columns.Fields() {
		described.Columns = append(described.Columns, connectors.Column{Field: field, Metadata: columns[i].Metadata})
	}
	name, named := described.Options.Lookup("connector")
	connector, known := e.connectors[name]
	switch names := slices.Sorted(maps.Keys(e.connectors)); {
	case !named:
		return connector, described, diag.Errorf(diag.ErrInvalid, "the option 'connector' is missing; it can be %s", strings.Join(names, ", "))
	case !known:
		return connector, described, diag.Errorf(diag.ErrInvalid, "unknown connector %s%s", diag.Quote(name),
			cmp.Or(diag.Suggest(name, names), "; there are "+strings.Join(names, ", ")))
	}
	return connector, described, nil
}
