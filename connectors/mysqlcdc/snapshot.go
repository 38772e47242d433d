package mysqlcdc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/internal/sqldb"
)

// snapshot reads the tables as they are at one moment. Unless the source is bounded, it returns that moment's place in the log.
func (r *reader) snapshot(ctx context.Context, control *connection, tables []table) (at place, err error) {
	for _, t := range tables {
		if t.engine != "InnoDB" {
			return at, fmt.Errorf("the table %s is stored by %s, which gives no consistent snapshot: convert it to InnoDB", t.name, t.engine)
		}
	}
	scanner, err := r.connect(ctx)
	if err != nil {
		return at, err
	}
	defer scanner.close()
	begin := func() error {
		return scanner.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
	}
	if r.Bounded() {
		err = begin()
	} else {
		at, err = r.whileLocked(control, tables, begin)
	}
	if err != nil {
		return at, err
	}
	for _, t := range tables {
		if err := r.scan(scanner, t); err != nil {
			return at, err
		}
	}
	return at, nil
}

// whileLocked calls begin while no transaction is writing the tables, and returns the end of the log at that time.
// Without the lock, a commit could fall between the two, whichever came first. On an error, closing control unlocks.
func (r *reader) whileLocked(control *connection, tables []table, begin func() error) (place, error) {
	locks := make([]string, len(tables))
	for i, t := range tables {
		locks[i] = t.quoted() + " READ"
	}
	// Writers queue up behind a lock that waits, so it gives up soon and is tried again.
	if err := control.run("SET lock_wait_timeout = 2", "LOCK TABLES "+strings.Join(locks, ", ")); err != nil {
		return place{}, fmt.Errorf("locking the tables to start a snapshot: %w", err)
	}
	if err := begin(); err != nil {
		return place{}, err
	}
	at, err := r.logEnd(control, tables)
	if err != nil {
		return place{}, err
	}
	if err := control.run("UNLOCK TABLES"); err != nil {
		return place{}, err
	}
	now, err := r.listTables(control)
	if err == nil && !slices.EqualFunc(tables, now, func(a, b table) bool { return a.name == b.name }) {
		err = connectors.Transient(errors.New("a table was created or dropped while the snapshot began"))
	}
	return at, err
}

func (r *reader) scan(scanner *connection, t table) error {
	bindings, err := bind(r.changes.Matching(t.name), t.name, t.read, (*converter).fromSnapshot)
	if err != nil {
		return err
	}
	names := []string{"1"}
	if len(t.read) > 0 {
		names = nil
	}
	for _, c := range t.read {
		names = append(names, sqldb.QuoteMySQL(c.name))
	}
	// Only a prepared statement sends a FLOAT with all its digits.
	statement, err := scanner.Prepare("SELECT " + strings.Join(names, ", ") + " FROM " + t.quoted())
	if err != nil {
		return err
	}
	err = statement.ExecuteSelectStreaming(&mysql.Result{}, func(row []mysql.FieldValue) error {
		if err := bindings.Insert(row); err != nil {
			return err
		}
		return r.changes.EndSnapshotRow()
	}, nil)
	if err != nil {
		return err
	}
	return statement.Close()
}
