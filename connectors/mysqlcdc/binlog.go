package mysqlcdc

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/freshet-sql/freshet/connectors/internal/cdc"
	"github.com/freshet-sql/freshet/internal/vec"
)

// mostRemembered bounds what is cached about tables, of which a server may make new ones without end.
const mostRemembered = 10_000

// binlog turns the events of the log into commits.
type binlog struct {
	changes *cdc.Changes
	server  server
	// resumed is the position that reading began with. What ends no later has been emitted
	// before, and is only read again to find the XA transactions that were still prepared.
	resumed position
	// at is the end of the last event, and committed that of the last transaction.
	at, committed place
	// overflowed is set once the file is longer than an offset can say.
	overflowed bool
	spell      func() string

	// open is set within a transaction, and begun once it is known to be more than one statement.
	open, begun bool
	xid         string
	savepoints  map[string]cdc.Mark
	prepared    map[string]preparedXA
	layouts     map[cdc.Name]*layout
}

// preparedXA is an XA transaction whose rows are in the log, though it may yet be rolled back.
type preparedXA struct {
	start place
	held  *cdc.Held
}

// layout is the last known form of a table's rows.
type layout struct {
	tableMap []byte
	bindings cdc.Bindings[any]
}

func newBinlog(changes *cdc.Changes, server server, from position) *binlog {
	b := &binlog{
		changes: changes, server: server, resumed: from, at: from.At,
		savepoints: map[string]cdc.Mark{}, prepared: map[string]preparedXA{}, layouts: map[cdc.Name]*layout{},
	}
	if from.Prepared.File != "" {
		b.at = from.Prepared
	}
	b.committed, b.spell = b.at, func() string { return b.position().String() }
	return b
}

func (b *binlog) replaying() bool { return b.committed.compare(b.resumed.At) < 0 }

// position returns where to resume after the last commit.
func (b *binlog) position() position {
	if b.replaying() {
		return b.resumed
	}
	p := position{Server: b.server.uuid, At: b.committed}
	for _, xa := range b.prepared {
		if p.Prepared.File == "" || xa.start.compare(p.Prepared) < 0 {
			p.Prepared = xa.start
		}
	}
	return p
}

func (b *binlog) handle(event *replication.BinlogEvent) error {
	switch e := event.Event.(type) {
	case *replication.HeartbeatEvent:
		if b.open || b.overflowed {
			return nil
		}
		// Even a position that has not moved shows the engine that an earlier failure is over.
		return b.changes.Commit(b.spell)
	case *replication.RotateEvent:
		return b.rotate(string(e.NextLogName))
	case *replication.FormatDescriptionEvent:
		if b.at.Created != 0 && b.at.Created != event.Header.Timestamp {
			return fmt.Errorf("the binary log has been reset, and this is another file of the same name: %s", cdc.StartAfresh)
		}
		b.at.Created = event.Header.Timestamp
		return nil
	}
	if offset := event.Header.LogPos; offset != 0 {
		b.overflowed = b.overflowed || offset < b.at.Offset
		b.at.Offset = offset
	}
	return b.apply(event)
}

func (b *binlog) rotate(file string) error {
	if file == b.at.File {
		return nil
	}
	if b.open { // the server crashed while it wrote this transaction
		b.changes.Rollback()
	}
	b.at, b.overflowed = place{File: file, Offset: firstOffset}, false
	return b.commit()
}

func (b *binlog) apply(event *replication.BinlogEvent) error {
	switch e := event.Event.(type) {
	case *replication.GTIDEvent:
		b.start(e, event.Header)
	case *replication.GtidTaggedLogEvent:
		b.start(&e.GTIDEvent, event.Header)
	case *replication.TransactionPayloadEvent:
		for _, inner := range e.Events {
			if err := b.apply(inner); err != nil {
				return err
			}
		}
	case *replication.TableMapEvent:
		return b.mapTable(e, event.RawData)
	case *replication.RowsEvent:
		return b.addRows(e)
	case *replication.QueryEvent:
		return b.statement(string(e.Schema), vec.View(e.Query))
	case *replication.ExecuteLoadQueryEvent:
		return b.loadData(event.RawData)
	case *replication.XIDEvent:
		return b.commit()
	default:
		switch {
		case event.Header.EventType == replication.XA_PREPARE_LOG_EVENT:
			return b.prepare(event.RawData[replication.EventHeaderSize] != 0)
		case event.Header.EventType == replication.INCIDENT_EVENT:
			return fmt.Errorf("the server says that changes are missing from its log: %s", cdc.StartAfresh)
		case !b.open:
			return b.commit()
		}
	}
	return nil
}

func (b *binlog) start(gtid *replication.GTIDEvent, header *replication.EventHeader) {
	b.open, b.changes.Time = true, time.Unix(int64(header.Timestamp), 0)
	if gtid.OriginalCommitTimestamp != 0 {
		b.changes.Time = gtid.OriginalCommitTime()
	}
}

func (b *binlog) commit() error {
	b.open, b.begun = false, false
	clear(b.savepoints)
	if len(b.layouts) >= mostRemembered {
		clear(b.layouts)
	}
	if b.overflowed {
		// No reader could resume here. The server is about to rotate, and that gives these commits a position.
		b.changes.Keep()
		return nil
	}
	again := b.at.compare(b.resumed.At) <= 0
	if b.committed = b.at; again {
		b.changes.Rollback()
		return nil
	}
	return b.changes.Commit(b.spell)
}

func (b *binlog) prepare(onePhase bool) error {
	if !onePhase {
		if held := b.changes.Hold(); held != nil {
			b.prepared[b.xid] = preparedXA{b.committed, held}
		}
	}
	return b.commit()
}

func (b *binlog) statement(database, text string) error {
	if text == "BEGIN" {
		b.open, b.begun = true, true
		return nil
	}
	// The server writes these itself, always in the same way.
	verb, rest, _ := strings.Cut(text, " ")
	switch {
	case text == "COMMIT":
		return b.commit()
	case text == "ROLLBACK":
		b.changes.Rollback()
		return b.commit()
	case verb == "XA":
		return b.xa(rest)
	case verb == "SAVEPOINT":
		b.savepoints[savepointName(rest)] = b.changes.Mark()
		return nil
	case strings.HasPrefix(text, "ROLLBACK TO "):
		// The server cuts such rows from the log, unless they lie among events that cannot be undone.
		mark, ok := b.savepoints[savepointName(strings.TrimPrefix(rest, "TO "))]
		if !ok { // it was set before anything was logged
			b.changes.Rollback()
			return nil
		}
		b.changes.Rewind(mark)
		return nil
	}
	if err := b.checkStatement(database, text); err != nil || b.begun {
		return err
	}
	return b.commit()
}

func savepointName(quoted string) string { return strings.ToLower(strings.Trim(quoted, "`\"")) }

func (b *binlog) xa(text string) error {
	verb, xid, _ := strings.Cut(text, " ")
	switch verb {
	case "START":
		b.open, b.begun, b.xid = true, true, xid
		return nil
	case "END":
		return nil
	}
	if xa, ok := b.prepared[xid]; ok {
		delete(b.prepared, xid)
		if b.changes.Release(xa.held); verb == "ROLLBACK" {
			b.changes.Rollback()
		}
	}
	return b.commit()
}

func (b *binlog) checkStatement(database, text string) error {
	if b.replaying() {
		return nil
	}
	return checkStatement(text, database, func(name cdc.Name) []*cdc.Target {
		var matching []*cdc.Target
		for _, t := range b.changes.Targets {
			matches := cdc.Pattern.Matches
			if b.server.foldsNames {
				matches = cdc.Pattern.MatchesFold
			}
			if matches(t.Namespaces, name.Database) && (name.Table == "" || matches(t.Tables, name.Table)) {
				matching = append(matching, t)
			}
		}
		return matching
	})
}

// loadData checks a LOAD DATA that was logged as a statement, whose text the client library does not decode.
func (b *binlog) loadData(event []byte) error {
	const databaseLength, statusLength, status = 8, 11, 26 // where these lie after the header
	body := event[replication.EventHeaderSize:]
	rest := body[status+int(body[statusLength])+int(body[statusLength+1])<<8:]
	return b.checkStatement(string(rest[:body[databaseLength]]), string(rest[int(body[databaseLength])+1:]))
}

func nameOf(table *replication.TableMapEvent) cdc.Name {
	return cdc.Name{Database: vec.View(table.Schema), Table: vec.View(table.Table)}
}

// mapTable binds a table again if its columns are not as they were.
func (b *binlog) mapTable(table *replication.TableMapEvent, event []byte) error {
	name := nameOf(table)
	// The last bytes may be a checksum. If they are not, the table's id tells of a change there.
	tableMap := event[replication.EventHeaderSize : len(event)-replication.BinlogChecksumLength]
	if known := b.layouts[name]; known != nil && (known.bindings == nil || bytes.Equal(known.tableMap, tableMap)) {
		return nil
	}
	targets := b.changes.Matching(name)
	if len(targets) > 0 && len(table.ColumnName) == 0 {
		return fmt.Errorf("a change to %s was logged without binlog_row_metadata = FULL: set that, and %s", name, cdc.StartAfresh)
	}
	bindings, err := bind(targets, name, loggedColumns(table, b.server.charsets), (*converter).fromLog)
	b.layouts[name] = &layout{tableMap, bindings}
	return err
}

func (b *binlog) addRows(event *replication.RowsEvent) error {
	name := nameOf(event.Table)
	known := b.layouts[name]
	if known == nil || known.bindings == nil {
		return nil
	}
	for _, skipped := range event.SkippedColumns {
		if len(skipped) > 0 {
			return fmt.Errorf("a client changed %s with a binlog_row_image other than FULL: stop it from setting that, and %s", name, cdc.StartAfresh)
		}
	}
	var err error
	switch rows := event.Rows; event.Type() {
	case replication.EnumRowsEventTypeInsert:
		for i := 0; i < len(rows) && err == nil; i++ {
			err = known.bindings.Insert(rows[i])
		}
	case replication.EnumRowsEventTypeDelete:
		for i := 0; i < len(rows) && err == nil; i++ {
			err = known.bindings.Delete(rows[i])
		}
	case replication.EnumRowsEventTypeUpdate:
		for i := 0; i < len(rows) && err == nil; i += 2 {
			err = known.bindings.Update(rows[i], rows[i+1])
		}
	default:
		err = fmt.Errorf("a client changed %s with binlog_row_value_options = PARTIAL_JSON: stop it from setting that, and %s", name, cdc.StartAfresh)
	}
	return errors.Join(err, b.changes.CheckSize())
}
