package cdc

import (
	"errors"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/format/option"
)

// passOverTuning accepts the options that tune how Flink cuts up a snapshot and connects, since they change no result.
func passOverTuning(options *connectors.Options) {
	for _, key := range []string{"enabled", "backfill.skip", "unbounded-chunk-first.enabled"} {
		options.Bool("scan.incremental.snapshot."+key, false)
	}
	for _, key := range []string{"scan.incremental.snapshot.chunk.size", "scan.snapshot.fetch.size", "chunk-meta.group.size", "connection.pool.size", "connect.max-retries"} {
		options.Int(key, 0)
	}
	option.Accept(options, "scan.incremental.snapshot.chunk.key-column", "scan.incremental.close-idle-reader.enabled",
		"chunk-key.even-distribution.factor.lower-bound", "chunk-key.even-distribution.factor.upper-bound")
}

// Redirect refuses an option of Flink's, if it is given, and says what to do instead.
func Redirect(options *connectors.Options, key, advice string) {
	if _, given := options.Lookup(key); given {
		options.Refuse(key, errors.New(advice))
	}
}

func redirectCommon(options *connectors.Options) {
	Redirect(options, "debezium.snapshot.mode", "use 'scan.startup.mode', where 'latest-offset' takes no snapshot")
	if key := "scan.newly-added-table.enabled"; options.Bool(key, false) {
		Redirect(options, key, "a snapshot is taken only at the first start; to add a table that has rows, "+StartAfresh)
	}
}
