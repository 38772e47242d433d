package mysqlcdc

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/internal/cdc"
)

// readAhead is how many events may wait to be handled. Few are longer than 8 KB.
const readAhead = 512

// follow emits the log's changes for good, and has caught up when it reaches end.
func (r *reader) follow(ctx context.Context, from position, end place) error {
	log := newBinlog(r.changes, r.server, from)
	caughtUp := false
	flush := func() error {
		if err := r.changes.Flush(); err != nil {
			return err
		}
		if !caughtUp && log.position().At.compare(end) >= 0 {
			caughtUp = true
			r.feed.CaughtUp()
		}
		return nil
	}
	if err := flush(); err != nil {
		return err
	}
	events, stop, err := r.openLog(ctx, log.committed)
	if err != nil {
		return err
	}
	defer stop()
	for {
		ready, err := r.nextEvents(ctx, events)
		if errorCode(err) == mysql.ER_MASTER_FATAL_ERROR_READING_BINLOG {
			return fmt.Errorf("the binary log cannot be read from %s, most likely because it has been purged: %s, "+
				"and see that binlog_expire_logs_seconds outlasts any stop: %w", log.committed, cdc.StartAfresh, err)
		} else if err != nil {
			return err
		}
		for i, event := range ready {
			if err := log.handle(event); err != nil {
				// The commits before the fault are sound.
				return cmp.Or(r.changes.Flush(), fmt.Errorf("at %s: %w", log.at, err))
			}
			// Commits wait for those that have already arrived, and share their batches.
			if !log.open && (i == len(ready)-1 || !caughtUp && log.committed.compare(end) >= 0) {
				if err := flush(); err != nil {
					return err
				}
			}
		}
	}
}

// nextEvents returns the events that have arrived, or waits for one.
func (r *reader) nextEvents(ctx context.Context, events *replication.BinlogStreamer) ([]*replication.BinlogEvent, error) {
	if ready := events.DumpEvents(); len(ready) > 0 {
		return ready, ctx.Err()
	}
	silence := 2*r.heartbeat + r.ConnectTimeout
	ctx, cancel := context.WithTimeout(ctx, silence)
	defer cancel()
	event, err := events.GetEvent(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = connectors.Transient(fmt.Errorf("the server has sent no heartbeat for %v", silence))
	}
	if err != nil {
		return nil, err
	}
	return append([]*replication.BinlogEvent{event}, events.DumpEvents()...), nil
}

func (r *reader) openLog(ctx context.Context, from place) (events *replication.BinlogStreamer, stop func(), err error) {
	var syncer *replication.BinlogSyncer
	socket, err := r.open(ctx, func(conn net.Conn, config *tls.Config) (err error) {
		syncer = replication.NewBinlogSyncer(replication.BinlogSyncerConfig{
			ServerID: r.serverIDs.pick(), Flavor: mysql.MySQLFlavor, Host: r.Host, Port: r.Port, User: r.User, Password: r.Password,
			TLSConfig: config, Dialer: dialOnce(conn), Logger: slog.New(slog.DiscardHandler),
			HeartbeatPeriod: r.heartbeat, EventCacheCount: readAhead, VerifyChecksum: true, DiscardGTIDSet: true,
			DisableRetrySync:        true, // it would reconnect in the middle of a transaction
			TimestampStringLocation: time.UTC, RenderJSONAsMySQLText: true,
			RowsEventDecodeFunc: r.rowDecoder(), PayloadDecoderConcurrency: 1,
			Option: func(c *client.Conn) error {
				_, err := c.Execute(patientSession)
				return err
			},
		})
		if events, err = syncer.StartSync(mysql.Position{Name: from.File, Pos: from.Offset}); err != nil {
			syncer.Close()
		}
		return err
	})
	if errorCode(err) == mysql.ER_ACCESS_DENIED_ERROR { // the password has just been accepted
		err = fmt.Errorf("%w: %s", err, grants)
	}
	return events, func() {
		socket.close()
		syncer.Close()
	}, err
}

// rowDecoder returns a function that decodes only the rows that are wanted and whole. It runs on the client library's goroutine.
func (r *reader) rowDecoder() func(*replication.RowsEvent, []byte) error {
	wanted := map[cdc.Name]bool{}
	return func(event *replication.RowsEvent, data []byte) error {
		offset, err := event.DecodeHeader(data)
		if err != nil {
			return err
		}
		name := nameOf(event.Table)
		isWanted, known := wanted[name]
		if !known {
			if len(wanted) >= mostRemembered {
				clear(wanted)
			}
			isWanted = len(r.changes.Matching(name)) > 0
			wanted[name] = isWanted
		}
		if !isWanted || event.Type() == replication.EnumRowsEventTypeUnknown {
			return nil
		}
		return event.DecodeData(offset, data)
	}
}
