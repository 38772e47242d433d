package postgrescdc

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/internal/cdc"
	"github.com/freshet-sql/freshet/connectors/internal/sqldb"
)

// slot is a replication slot of this reader's. Its name is the option 'slot.name' and a
// suffix that no other reader has, so it may be dropped without asking who else needs it.
type slot struct {
	name string
	life lifetime
	// started is set once a position in it has been emitted.
	started bool
}

// lifetime says what a slot ends with. Until then the server keeps all the log that it has not confirmed.
type lifetime uint8

const (
	withConnection lifetime = iota
	withQuery
	withCheckpoints
)

const suffixBytes = 8

func newNonce() string { return strings.ToLower(rand.Text()[:2*suffixBytes]) }

// newSlot names the slot for a first start, on a connection that is served by a given process.
func (r *reader) newSlot(pid uint32) slot {
	if feed, ok := r.feed.(connectors.CheckpointedFeed); ok && feed.ID() != "" {
		sum := sha256.Sum256([]byte(feed.ID()))
		return slot{name: r.slotPrefix + "_" + hex.EncodeToString(sum[:suffixBytes]), life: withCheckpoints}
	}
	if r.temporary {
		return slot{name: fmt.Sprintf("%s_tmp_%d", r.slotPrefix, pid), life: withConnection}
	}
	return slot{name: r.slotPrefix + "_" + r.nonce, life: withQuery}
}

// begin makes the slot and reads any snapshot.
func (r *reader) begin(ctx context.Context, replication *pgconn.PgConn) (from position, err error) {
	err = r.withSession(ctx, func(s session) error {
		if err := checkSettings(s); err != nil {
			return err
		}
		if err := r.findTables(s); err != nil {
			return err
		}
		if err := r.checkIdentities(); err != nil {
			return err
		}
		// What has this name is from an earlier attempt, which no checkpoint holds.
		r.slot = r.newSlot(replication.PID())
		if err := r.drop(s); err != nil {
			return err
		}
		// The slot can only use a publication that is older than itself.
		if err := r.publish(s); err != nil {
			return err
		}
		created, err := r.createSlot(ctx, replication)
		if err != nil {
			return err
		}
		from.slot = r.slot.name
		if from.lsn, err = pglogrepl.ParseLSN(created.ConsistentPoint); err != nil || r.Startup != cdc.Initial {
			return err
		}
		// The exported snapshot lasts until the next command on the replication connection.
		return r.snapshot(s, created.SnapshotName)
	})
	if err != nil {
		return from, err
	}
	// Even if this fails, a checkpoint may come to hold the position.
	r.slot.started = true
	return from, r.changes.Start(from.String())
}

func checkSettings(s session) error {
	rows, err := s.query("SELECT current_setting('wal_level'), current_setting('server_version_num')::int >= 130000")
	switch {
	case err != nil:
		return err
	case rows[0][1] != "t":
		return errors.New("this connector needs PostgreSQL 13 or later")
	case rows[0][0] != "logical":
		return fmt.Errorf("the server has wal_level = %s: run ALTER SYSTEM SET wal_level = logical, and restart it", rows[0][0])
	}
	return nil
}

func (r *reader) createSlot(ctx context.Context, replication *pgconn.PgConn) (pglogrepl.CreateReplicationSlotResult, error) {
	options := pglogrepl.CreateReplicationSlotOptions{Temporary: r.slot.life == withConnection, SnapshotAction: "NOEXPORT_SNAPSHOT"}
	if r.Startup == cdc.Initial {
		options.SnapshotAction = "EXPORT_SNAPSHOT"
	}
	created, err := pglogrepl.CreateReplicationSlot(ctx, replication, sqldb.Quote(r.slot.name), "pgoutput", options)
	switch {
	case errorCode(err) == tooManySlots:
		err = fmt.Errorf("%w: drop one that is no longer used, or raise max_replication_slots", err)
	case err == nil && r.slot.life == withCheckpoints:
		r.Logger.Info("made a replication slot, for which the server keeps its log: drop it when the query is retired", "slot", r.slot.name)
	}
	return created, err
}

// resume checks that the slot still has all that follows a position.
func (r *reader) resume(ctx context.Context, from position) error {
	r.slot = slot{name: from.slot, life: r.newSlot(0).life, started: true}
	return r.withSession(ctx, func(s session) error {
		rows, err := s.query("SELECT confirmed_flush_lsn, wal_status FROM pg_replication_slots WHERE slot_name = $1 AND database = current_database()", from.slot)
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			return fmt.Errorf("the replication slot %s is gone, and with it the changes since %s: %s", from.slot, from.lsn, cdc.StartAfresh)
		}
		switch confirmed, _ := pglogrepl.ParseLSN(rows[0][0]); {
		case rows[0][1] == "lost":
			return fmt.Errorf("the server has purged the log that the replication slot %s needs: raise max_slot_wal_keep_size, and %s", from.slot, cdc.StartAfresh)
		case confirmed > from.lsn: // the server would start there without a word
			return fmt.Errorf("the replication slot %s has moved on to %s, past the saved position %s: resume from the latest checkpoint, or %s",
				from.slot, confirmed, from.lsn, cdc.StartAfresh)
		}
		if err := r.findTables(s); err != nil {
			return err
		}
		return r.checkPublication(s, true)
	})
}

// leave follows an attempt that has ended with err, once its connection is closed. It drops what no later attempt can use.
func (r *reader) leave(ctx context.Context, err error) error {
	retried := errors.Is(err, connectors.ErrTransient) && ctx.Err() == nil
	if r.slot.name == "" || r.slot.started && (r.slot.life == withCheckpoints || r.slot.life == withQuery && retried) {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if failure := r.withSession(ctx, r.dropOnceFree); failure != nil && r.slot.life != withConnection && !retried {
		r.Logger.Warn("could not drop a replication slot, for which the server keeps its log: drop it with pg_drop_replication_slot",
			"slot", r.slot.name, "error", failure)
	}
	if retried && r.slot.started {
		// This must not match ErrTransient.
		return fmt.Errorf("the connection was lost (%s), and with it the temporary replication slot: "+
			"to read on after such a loss, turn checkpoints on or set 'slot.temporary' = 'false'", err.Error())
	}
	return err
}

// dropOnceFree is drop for a slot whose connection the server may not yet have seen close.
func (r *reader) dropOnceFree(s session) error {
	for {
		if err := r.drop(s); errorCode(err) != objectInUse {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// drop removes the slot and any publication of its own, if they exist.
func (r *reader) drop(s session) error {
	_, err := s.query("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = $1", r.slot.name)
	if err != nil && errorCode(err) != undefinedObject { // a temporary one may have just gone
		return err
	}
	if r.publication != "" {
		return nil
	}
	return s.run("DROP PUBLICATION IF EXISTS " + sqldb.Quote(r.slot.name))
}

func (r *reader) publicationName() string { return cmp.Or(r.publication, r.slot.name) }
