// Package mysqlcdc is the 'mysql-cdc' connector, which reads a consistent
// snapshot of MySQL tables and then follows their changes in the binary log.
package mysqlcdc

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/internal/cdc"
	"github.com/freshet-sql/freshet/internal/function"
)

// The further values of 'scan.startup.mode'.
const (
	earliestOffset = "earliest-offset"
	specificOffset = "specific-offset"
)

// Connector returns the connector, for freshet.WithConnectors.
func Connector() connectors.Connector {
	return connectors.Connector{Name: "mysql-cdc", NewSource: newSource}
}

type source struct {
	*cdc.Table
	serverIDs idRange
	heartbeat time.Duration
	security  security
	// start is where 'specific-offset' starts.
	start place
}

func newSource(declared connectors.Table) (connectors.Source, error) {
	options := declared.Options
	if name, given := options.Lookup("server-time-zone"); given {
		var err error
		if declared.Zone, err = function.LoadZone(name); err != nil {
			options.Refuse("server-time-zone", err)
		}
	}
	table, err := cdc.NewTable(declared, cdc.Dialect{Port: 3306, Startups: []string{earliestOffset, specificOffset}})
	if err != nil {
		return nil, err
	}
	cdc.Redirect(options, "debezium.snapshot.locking.mode", "leave it out: a snapshot always starts under a brief LOCK TABLES, without which changes could be lost")
	return &source{
		Table: table, serverIDs: readServerIDs(options), security: readSecurity(options),
		heartbeat: cdc.Positive(options, "heartbeat.interval", 30*time.Second),
		start:     readStart(options, table.Startup == specificOffset),
	}, nil
}

func readStart(options *connectors.Options, wanted bool) place {
	const file, offset, gtids = "scan.startup.specific-offset.file", "scan.startup.specific-offset.pos", "scan.startup.specific-offset.gtid-set"
	for _, key := range []string{gtids, "scan.startup.timestamp-millis"} {
		cdc.Redirect(options, key, fmt.Sprintf("a start is given by '%s' and '%s'", file, offset))
	}
	if !wanted {
		for _, key := range []string{file, offset} {
			if _, given := options.Lookup(key); given {
				options.Refuse(key, fmt.Errorf("it needs 'scan.startup.mode' = '%s'", specificOffset))
			}
		}
		return place{}
	}
	n := options.Int(offset, firstOffset)
	if n < firstOffset || n > math.MaxUint32 {
		options.Refuse(offset, errors.New("want a position from SHOW BINARY LOG STATUS"))
	}
	return place{File: options.Require(file), Offset: uint32(n)}
}

// idRange holds the server ids from first to last.
type idRange struct{ first, last uint32 }

func readServerIDs(options *connectors.Options) idRange {
	text := options.Text("server-id", "1000000000-2000000000")
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.ParseUint(strings.TrimSpace(from), 10, 32)
	last, lastErr := strconv.ParseUint(strings.TrimSpace(to), 10, 32)
	if firstErr != nil || lastErr != nil || first == 0 || first > last {
		options.Refuse("server-id", errors.New("want a number above zero, or a range such as 5400-5408"))
	}
	return idRange{uint32(first), uint32(last)}
}

// pick need not avoid the ids of other readers: the server tells them apart by the UUID that each also sends.
func (r idRange) pick() uint32 { return r.first + rand.Uint32N(r.last-r.first+1) }

// Origin leaves out the database, since one log holds all those of a server.
func (s *source) Origin() string {
	origin := fmt.Sprintf("mysql://%s@%s?start=%s&tls=%s", s.User, s.Address(), s.Startup, s.security.mode)
	if s.Startup == specificOffset {
		origin += "&at=" + s.start.String()
	}
	return origin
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
	return classify(err)
}

// reader is one attempt to read.
type reader struct {
	*source
	feed    connectors.Feed
	changes *cdc.Changes
	server  server
}

func (r *reader) read(ctx context.Context) error {
	if r.Bounded() && r.feed.Position() == cdc.SnapshotRead {
		r.feed.CaughtUp()
		return nil
	}
	from, end, err := r.begin(ctx)
	if err != nil {
		return err
	}
	if r.Bounded() {
		r.feed.CaughtUp()
		return nil
	}
	return r.follow(ctx, from, end)
}

// begin checks the server and reads any snapshot. It returns where to follow the log from, and the end of its backlog.
func (r *reader) begin(ctx context.Context) (from position, end place, err error) {
	control, err := r.connect(ctx)
	if err != nil {
		return from, end, err
	}
	defer control.close()
	if r.server, err = describeServer(control, !r.Bounded()); err != nil {
		return from, end, err
	}
	if saved := r.feed.Position(); saved != "" {
		if r.Bounded() {
			return from, end, cdc.BadPosition(saved)
		}
		if from, err = parsePosition(saved, r.server.uuid); err != nil {
			return from, end, err
		}
		end, err = r.logEnd(control, nil)
		return from, end, err
	}

	tables, err := r.findTables(control)
	if err != nil {
		return from, end, err
	}
	if r.Bounded() {
		if _, err = r.snapshot(ctx, control, tables); err != nil {
			return from, end, err
		}
		return from, end, r.changes.Start(cdc.SnapshotRead)
	}
	from.Server = r.server.uuid
	if from.At, end, err = r.firstPlace(ctx, control, tables); err != nil {
		return from, end, err
	}
	return from, end, r.changes.Start(from.String())
}

func (r *reader) firstPlace(ctx context.Context, control *connection, tables []table) (first, end place, err error) {
	if err := r.warnOfCascades(control); err != nil {
		return first, end, err
	}
	if r.Startup == cdc.Initial {
		first, err = r.snapshot(ctx, control, tables)
		return first, first, err
	}
	if end, err = r.logEnd(control, tables); err != nil {
		return first, end, err
	}
	switch r.Startup {
	case specificOffset:
		return r.start, end, nil
	case earliestOffset:
		files, err := control.query("SHOW BINARY LOGS")
		if err != nil {
			return first, end, err
		}
		return place{File: files[0][0], Offset: firstOffset}, end, nil
	}
	return end, end, nil
}
