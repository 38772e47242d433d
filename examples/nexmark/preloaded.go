//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/filesystem"
)

// preloaded holds the tables that have been planned, by name. It serves one statement at a time.
type preloaded map[string]*table

func (p preloaded) connector() connectors.Connector {
	return connectors.Connector{Name: "preloaded", NewSource: p.newSource}
}

// newSource runs during planning, so it only checks the options.
func (p preloaded) newSource(declared connectors.Table) (connectors.Source, error) {
	file, err := filesystem.Connector().NewSource(declared)
	if err != nil {
		return nil, err
	}
	if !file.Bounded() {
		return nil, errors.New("a table that never ends cannot be preloaded")
	}
	if p[declared.Name] == nil {
		p[declared.Name] = &table{file: file, width: len(declared.Columns)}
	}
	return p[declared.Name], nil
}

func (p preloaded) load(ctx context.Context) error {
	for name, t := range p {
		if err := t.load(ctx); err != nil {
			return fmt.Errorf("loading %s: %w", name, err)
		}
	}
	return nil
}

// table is a [connectors.Source] over batches in memory. These come from a file, but
// [connectors.Table.NewBatch] and [connectors.Batch.Append] make them from any Go values.
type table struct {
	file    connectors.Source
	width   int
	loaded  bool
	batches []connectors.Batch
}

func (t *table) Mode() changelog.Mode { return t.file.Mode() }

func (t *table) Bounded() bool { return true }

// Read copies no value. A batch never changes once it is emitted, so any number of queries can share it.
func (t *table) Read(_ context.Context, columns []int, feed connectors.Feed) error {
	if !t.loaded {
		return errors.New("only the script's last INSERT can read a preloaded table")
	}
	for _, batch := range t.batches {
		if err := feed.Emit(batch.Project(columns)); err != nil {
			return err
		}
	}
	return nil
}

// load parses every column, whichever the query needs.
func (t *table) load(ctx context.Context) error {
	columns := make([]int, t.width)
	for i := range columns {
		columns[i] = i
	}
	var all collector
	err := t.file.Read(ctx, columns, &all)
	t.batches, t.loaded = all, err == nil
	return err
}

// collector is a [connectors.Feed] that keeps the batches, in the order that they come.
type collector []connectors.Batch

func (c *collector) Emit(batch connectors.Batch) error { return c.EmitAt("", batch) }

func (c *collector) EmitAt(_ string, batches ...connectors.Batch) error {
	*c = append(*c, batches...)
	return nil
}

func (*collector) Position() string { return "" }
func (*collector) Reject(error)     {}
func (*collector) CaughtUp()        {}
func (*collector) Partition(int)    {}
func (*collector) EndPartition(int) {}
