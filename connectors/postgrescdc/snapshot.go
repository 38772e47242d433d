package postgrescdc

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/internal/cdc"
	"github.com/freshet-sql/freshet/connectors/internal/sqldb"
	"github.com/freshet-sql/freshet/internal/vec"
)

// readOnce reads a snapshot that no log follows, and so needs no slot.
func (r *reader) readOnce(ctx context.Context) error {
	switch saved := r.feed.Position(); saved {
	case cdc.SnapshotRead:
	case "":
		err := r.withSession(ctx, func(s session) error {
			if err := r.findTables(s); err != nil {
				return err
			}
			return r.snapshot(s, "")
		})
		if err != nil {
			return err
		}
		if err := r.changes.Start(cdc.SnapshotRead); err != nil {
			return err
		}
	default:
		return cdc.BadPosition(saved)
	}
	r.feed.CaughtUp()
	return nil
}

// snapshot reads the tables as they are in an exported snapshot, or now if none is named.
func (r *reader) snapshot(s session, exported string) error {
	begin := "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY"
	if exported != "" {
		begin += "; SET TRANSACTION SNAPSHOT '" + strings.ReplaceAll(exported, "'", "''") + "'"
	}
	if err := s.run(begin); err != nil {
		return err
	}
	if err := r.pinTables(s); err != nil {
		return err
	}
	for _, t := range r.catalog.tables {
		if err := r.scan(s, t); err != nil {
			return err
		}
	}
	return s.run("COMMIT")
}

// pinTables keeps the tables from being rewritten, after which they would look empty to the snapshot.
func (r *reader) pinTables(s session) error {
	var oids []string
	for oid := range r.catalog.relations {
		oids = append(oids, formatOID(oid))
	}
	for _, t := range r.catalog.tables {
		// Reading takes the lock, and unlike LOCK TABLE it needs only the right to read some columns.
		if err := s.run("SELECT FROM " + t.quoted() + " LIMIT 0"); err != nil {
			return fmt.Errorf("reading %s: %w", t.name, err)
		}
	}
	rewritten, err := s.query("SELECT 1 FROM pg_class WHERE oid = ANY ($1) AND relkind = 'r' AND relfilenode IS DISTINCT FROM pg_relation_filenode(oid)",
		"{"+strings.Join(oids, ",")+"}")
	if len(rewritten) > 0 {
		return connectors.Transient(errors.New("a table was rewritten while the snapshot began"))
	}
	return err
}

func (r *reader) bindSnapshot(t *table, columns []column) (cdc.Bindings[[]byte], error) {
	return bind(r, t.name, columns, func(read readText) func([]byte) (vec.Value, error) {
		return func(text []byte) (vec.Value, error) {
			if text == nil {
				return vec.Null, nil
			}
			return read(vec.View(text))
		}
	})
}

func (r *reader) scan(s session, t *table) error {
	columns := columnsRead(t.columns, r.changes.Matching(t.name))
	bindings, err := r.bindSnapshot(t, columns)
	if err != nil {
		return err
	}
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = sqldb.Quote(c.name)
	}
	rows := s.conn.ExecParams(s.ctx, "SELECT "+strings.Join(names, ", ")+" FROM "+t.quoted(), nil, nil, nil, nil)
	for rows.NextRow() {
		if err = bindings.Insert(rows.Values()); err == nil {
			err = r.changes.EndSnapshotRow()
		}
		if err != nil {
			_ = s.conn.Conn().Close() // or else closing would read the remaining rows
			_, _ = rows.Close()
			return err
		}
	}
	if _, err := rows.Close(); err != nil {
		return fmt.Errorf("reading %s: %w", t.name, err)
	}
	return nil
}
