// Package postgrescdc is the 'postgres-cdc' connector, which reads a consistent snapshot
// of PostgreSQL tables and then follows their changes through a logical replication slot.
package postgrescdc

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/internal/cdc"
	"github.com/freshet-sql/freshet/internal/diag"
)

// Connector returns the connector, for freshet.WithConnectors.
func Connector() connectors.Connector {
	return connectors.Connector{Name: "postgres-cdc", NewSource: newSource}
}

type source struct {
	*cdc.Table
	database string
	// slotPrefix starts the name of each slot that is made.
	slotPrefix string
	// temporary says whether the slot of a query that is not checkpointed ends with its connection.
	temporary bool
	// publication is empty if the connector is to make its own.
	publication string
	heartbeat   time.Duration
	// security holds the TLS settings under libpq's names.
	security map[string]string
	// nonce tells this source's slot from those of other queries that are not checkpointed.
	nonce     string
	confirmed confirmation
}

// slotPrefixes leave room for a suffix in a name of 63 bytes.
var slotPrefixes = regexp.MustCompile(`^[a-z0-9_]{1,46}$`)

func newSource(declared connectors.Table) (connectors.Source, error) {
	table, err := cdc.NewTable(declared, cdc.Dialect{Port: 5432, Schemas: true})
	if err != nil {
		return nil, err
	}
	options := declared.Options
	s := &source{
		Table: table, database: options.Require("database-name"), slotPrefix: options.Text("slot.name", "freshet"),
		temporary: options.Bool("slot.temporary", false), publication: options.Text("debezium.publication.name", ""),
		heartbeat: cdc.Positive(options, "heartbeat.interval.ms", 30*time.Second),
		security:  map[string]string{}, nonce: newNonce(), confirmed: confirmation{changed: make(chan struct{}, 1)},
	}
	if !slotPrefixes.MatchString(s.slotPrefix) {
		options.Refuse("slot.name", errors.New("want up to 46 lower-case letters, digits and underscores"))
	}
	options.Int("scan.lsn-commit.checkpoints-num-delay", 0)
	cdc.Redirect(options, "debezium.slot.name", "use 'slot.name'")
	cdc.Redirect(options, "debezium.slot.drop.on.stop", "leave it out: a slot is dropped when its query stops, unless checkpoints need it")
	cdc.Redirect(options, "debezium.publication.autocreate.mode", "leave it out: a publication of just these tables is made, unless 'debezium.publication.name' names one that exists")
	options.Choice("decoding.plugin.name", "pgoutput")
	s.security["sslmode"] = options.Choice("debezium.database.sslmode", "prefer", "disable", "require", "verify-ca", "verify-full")
	for _, key := range []string{"sslrootcert", "sslcert", "sslkey"} {
		if path, given := options.Lookup("debezium.database." + key); given {
			s.security[key] = path
		}
	}
	if options.Choice("changelog-mode", "all", "upsert") == "upsert" {
		if s.Upsert = true; len(s.PrimaryKey) == 0 {
			return nil, diag.Errorf(diag.ErrInvalid, "with 'changelog-mode' = 'upsert' the table needs a PRIMARY KEY")
		}
	}
	return s, nil
}

// Origin leaves out the slot's name, since Flink has each table name its own.
func (s *source) Origin() string {
	return fmt.Sprintf("postgres://%s@%s/%s?start=%s&publication=%s&tls=%s", s.User, s.Address(), s.database, s.Startup, s.publication, s.security["sslmode"])
}

func (s *source) Confirm(text string) {
	if p, err := parsePosition(text); err == nil {
		s.confirmed.set(p)
	}
}

func (s *source) Read(ctx context.Context, columns []int, feed connectors.Feed) error {
	return s.ReadShared(ctx, []connectors.SharedTable{{Source: s, Columns: columns}}, feed)
}

func (s *source) ReadShared(ctx context.Context, tables []connectors.SharedTable, feed connectors.Feed) error {
	r := &reader{source: s, feed: feed, changes: cdc.NewChanges(tables, feed)}
	err := r.read(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// reader is one attempt to read.
type reader struct {
	*source
	feed    connectors.Feed
	changes *cdc.Changes
	catalog *catalog
	slot    slot
	// resumed is set if there was a position to start from.
	resumed bool
}

func (r *reader) read(ctx context.Context) (err error) {
	if r.Bounded() {
		return classify(r.readOnce(ctx))
	}
	replication, err := r.connect(ctx, true)
	if err != nil {
		return classify(err)
	}
	defer func() {
		hangUp(replication)
		err = r.leave(ctx, classify(err))
	}()

	var from position
	if saved := r.feed.Position(); saved == "" {
		from, err = r.begin(ctx, replication)
	} else if from, err = parsePosition(saved); err == nil {
		r.resumed, err = true, r.resume(ctx, from)
	}
	if err != nil {
		return err
	}
	return r.follow(ctx, replication, from)
}
