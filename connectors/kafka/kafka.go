// Package kafka holds the 'kafka' and 'upsert-kafka' connectors.
//
// Both have the formats csv, json, raw, debezium-json, canal-json and maxwell-json, and any extra ones
// that they are given. An extra format replaces a built-in one of the same name.
package kafka

import (
	"slices"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/format/csvfmt"
	"github.com/freshet-sql/freshet/internal/format/jsonfmt"
	"github.com/freshet-sql/freshet/internal/format/rawfmt"
)

// Connector returns the 'kafka' connector, whose changes are those that its value format holds.
func Connector(extra ...connectors.Format) connectors.Connector {
	return newConnector("kafka", false, extra)
}

// UpsertConnector returns the 'upsert-kafka' connector, in which a record replaces the row with its key,
// and a record without a value deletes it.
func UpsertConnector(extra ...connectors.Format) connectors.Connector {
	return newConnector("upsert-kafka", true, extra)
}

func newConnector(name string, upsert bool, extra []connectors.Format) connectors.Connector {
	formats := slices.Concat(extra, []connectors.Format{csvfmt.Format(), rawfmt.Format()}, jsonfmt.Formats())
	formats = slices.DeleteFunc(formats, func(f connectors.Format) bool { return f.NewMessageCodec == nil })
	return connectors.Connector{
		Name: name,
		NewSource: func(declared connectors.Table) (connectors.Source, error) {
			t := &table{Table: declared, upsert: upsert}
			if err := t.read(formats); err != nil {
				return nil, err
			}
			return newSource(t)
		},
		NewSink: func(declared connectors.Table) (connectors.Sink, error) {
			t := &table{Table: declared, upsert: upsert, writing: true}
			if err := t.read(formats); err != nil {
				return nil, err
			}
			return newSink(t)
		},
	}
}
