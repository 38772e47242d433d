// Package blackhole is the 'blackhole' connector, a sink that discards every change.
package blackhole

import (
	"context"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Connector returns the connector.
func Connector() connectors.Connector {
	return connectors.Connector{
		Name:    "blackhole",
		NewSink: func(connectors.Table) (connectors.Sink, error) { return sink{}, nil },
	}
}

type sink struct{}

func (sink) Mode() changelog.Mode                            { return changelog.Upsert }
func (sink) Open(context.Context) (connectors.Writer, error) { return sink{}, nil }
func (sink) Write(connectors.Batch) error                    { return nil }
func (sink) Borrows() vec.Borrowing                          { return true }
func (sink) Flush() error                                    { return nil }
func (sink) Commit() error                                   { return nil }
func (sink) Close() error                                    { return nil }
