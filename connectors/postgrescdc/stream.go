package postgrescdc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/internal/sqldb"
)

const (
	// senderTimeout is how long the server waits for a report. It asks for one after half of that.
	senderTimeout = "60s"
	// Reports are at least shortestPause apart, and at most longestPause.
	shortestPause, longestPause = 100 * time.Millisecond, 10 * time.Second
)

// stream is a slot being read.
type stream struct {
	*reader
	conn *pgconn.PgConn
	wal  *wal
	// end is the end of the backlog.
	end      pglogrepl.LSN
	caughtUp bool
	// asked counts the server's requests for a report since it last sent anything else.
	asked int
}

// follow emits the slot's changes for good.
func (r *reader) follow(ctx context.Context, conn *pgconn.PgConn, from position) error {
	s := &stream{reader: r, conn: conn, wal: newWAL(r, from, func(work func(session) error) error { return r.withSession(ctx, work) })}
	if err := s.start(ctx, from); err != nil {
		return err
	}
	var reporter sync.WaitGroup
	reporting, stop := context.WithCancel(ctx)
	reporter.Go(func() { s.report(reporting) })
	defer reporter.Wait()
	defer stop()
	// Closing interrupts both reading and reporting.
	reporter.Go(func() {
		<-reporting.Done()
		_ = conn.Conn().Close()
	})

	for {
		// The deadline is not a sign of trouble. It only brings reading back here.
		_ = conn.Conn().SetReadDeadline(time.Now().Add(r.heartbeat))
		err := s.receive()
		if errors.Is(err, errCheckDue) {
			err = cmp.Or(s.checkCatalog(ctx), s.repeatPosition())
		}
		if err != nil {
			// The commits before the fault are sound.
			return cmp.Or(r.changes.Flush(), err)
		}
	}
}

func (s *stream) start(ctx context.Context, from position) error {
	if s.resumed {
		system, err := pglogrepl.IdentifySystem(ctx, s.conn)
		if err != nil {
			return err
		}
		s.end = system.XLogPos
	}
	if err := s.flush(); err != nil {
		return err
	}
	publication := "'" + strings.ReplaceAll(sqldb.Quote(s.publicationName()), "'", "''") + "'"
	// A slot can fall back when the server crashes, so the start is always given.
	return pglogrepl.StartReplication(ctx, s.conn, sqldb.Quote(from.slot), from.lsn, pglogrepl.StartReplicationOptions{
		PluginArgs: []string{"proto_version '1'", "publication_names " + publication},
	})
}

// repeatPosition shows the engine that an earlier failure is over, though the database may have been quiet since.
func (s *stream) repeatPosition() error {
	if s.wal.open {
		return nil
	}
	return cmp.Or(s.changes.Commit(s.wal.spell), s.flush())
}

// checkCatalog looks for what the log does not tell of, such as a table that is dropped.
func (s *stream) checkCatalog(ctx context.Context) error {
	err := classify(s.withSession(ctx, s.refresh))
	if errors.Is(err, connectors.ErrTransient) && ctx.Err() == nil {
		s.Logger.Warn("could not check the tables for changes of schema, and will try again", "error", err)
		return nil
	}
	return err
}

// receive handles messages until there is an error. It goes round the client library's
// own method, which after an error would write to the connection while report does.
func (s *stream) receive() error {
	frontend := s.conn.Frontend()
	for {
		message, err := frontend.Receive()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return errCheckDue
		}
		switch m := message.(type) {
		case *pgproto3.CopyData:
			err = s.handle(m.Data)
		case *pgproto3.ErrorResponse:
			err = pgconn.ErrorResponseToPgError(m)
		case *pgproto3.CopyDone, *pgproto3.CommandComplete:
			err = errStopping
		}
		// Commits wait for those that have already arrived, and share their batches.
		if err == nil && !s.wal.open && (frontend.ReadBufferLen() == 0 || !s.caughtUp && s.wal.committed.lsn >= s.end) {
			err = s.flush()
		}
		if err != nil {
			return err
		}
	}
}

var (
	errCheckDue = errors.New("it is time to check the catalog")
	errStopping = connectors.Transient(errors.New("the server is shutting down"))
)

func (s *stream) handle(data []byte) error {
	if len(data) > 0 && data[0] == pglogrepl.PrimaryKeepaliveMessageByteID {
		keepalive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data[1:])
		if err != nil {
			return err
		}
		if keepalive.ReplyRequested {
			// A server that is stopping asks again and again, until all is confirmed. That would take the next checkpoint.
			if s.asked++; s.asked >= 3 {
				return errStopping
			}
			s.confirmed.wake()
		}
		// Without this the slot would hold the log for as long as these tables are quiet.
		return s.wal.skipTo(keepalive.ServerWALEnd)
	}
	s.asked = 0
	if len(data) == 0 || data[0] != pglogrepl.XLogDataByteID {
		return nil
	}
	record, err := pglogrepl.ParseXLogData(data[1:])
	if err != nil {
		return err
	}
	message, err := pglogrepl.Parse(record.WALData)
	if err == nil {
		err = s.wal.handle(message)
	}
	if err != nil {
		return fmt.Errorf("after %s: %w", s.wal.committed.lsn, err)
	}
	return nil
}

func (s *stream) flush() error {
	if err := s.changes.Flush(); err != nil {
		return err
	}
	if !s.caughtUp && s.wal.committed.lsn >= s.end {
		s.caughtUp = true
		s.feed.CaughtUp()
	}
	return nil
}

// report tells the server what is confirmed. It has a goroutine of its own,
// since the server hangs up on a silent reader, also one whose query is behind.
func (s *stream) report(ctx context.Context) {
	for {
		lsn := s.confirmed.of(s.slot.name)
		status := pglogrepl.StandbyStatusUpdate{WALWritePosition: lsn, WALFlushPosition: lsn, WALApplyPosition: lsn}
		if pglogrepl.SendStandbyStatusUpdate(ctx, s.conn, status) != nil {
			return // reading will find the same fault
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(shortestPause):
		}
		select {
		case <-ctx.Done():
			return
		case <-s.confirmed.changed:
		case <-time.After(longestPause):
		}
	}
}
