//go:build integration

package cdc_test

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/testserver"
)

// system is a kind of database.
type system struct {
	name, driver, user string
	server             testserver.Shared
	// dsn is a format for the address and a database, and first a database that is always there.
	dsn, first string
	// options are those that only its connector has.
	options string
	prepare []string
}

var systems = []*system{
	{
		name: "mysql", driver: "mysql", user: "root", server: testserver.Shared{Start: testserver.MySQL},
		dsn: "root@tcp(%s)/%s", options: "'connector' = 'mysql-cdc'",
	},
	{
		name: "postgresql", driver: "pgx", user: "postgres", server: testserver.Shared{Start: testserver.Postgres},
		dsn: "postgres://postgres@%s/%s", first: "postgres", options: "'connector' = 'postgres-cdc', 'schema-name' = 'public'",
		prepare: []string{"ALTER TABLE orders REPLICA IDENTITY FULL", "ALTER TABLE order_lines REPLICA IDENTITY FULL"},
	},
}

func TestMain(m *testing.M) {
	_ = mysql.SetLogger(&mysql.NopLogger{}) // it prints every connection that a restart breaks
	for _, s := range systems {
		defer s.server.Close()
	}
	m.Run()
}

// shop is a database of orders and their lines. Between transactions, an order's total is the sum of its lines.
type shop struct {
	*system
	*sql.DB
	t        *testing.T
	running  *testserver.Server
	database string
	commits  atomic.Int64
}

var shops atomic.Int32

func forEachShop(t *testing.T, test func(*testing.T, *shop)) {
	for _, system := range systems {
		t.Run(system.name, func(t *testing.T) {
			t.Parallel()
			s := &shop{system: system, t: t, running: system.server.Get(t), database: fmt.Sprint("shop", shops.Add(1))}
			s.open(s.first, "CREATE DATABASE "+s.database)
			s.open(s.database, append([]string{
				"CREATE TABLE orders (id INT PRIMARY KEY, customer INT, total DECIMAL(12, 2))",
				"CREATE TABLE order_lines (order_id INT, line INT, amount DECIMAL(10, 2), PRIMARY KEY (order_id, line))",
				"CREATE TABLE totals (customer INT PRIMARY KEY, line_count BIGINT, amount DECIMAL(38, 2), updated BIGINT)",
			}, s.prepare...)...)
			test(t, s)
		})
	}
}

func (s *shop) open(database string, statements ...string) {
	db, err := sql.Open(s.driver, fmt.Sprintf(s.dsn, s.running.Address(), database))
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = db.Close() })
	s.DB = db
	for _, statement := range statements {
		_, err := s.Exec(statement)
		require.NoError(s.t, err, statement)
	}
}

func (s *shop) cdcOptions() string {
	return fmt.Sprintf("%s, 'hostname' = '127.0.0.1', 'port' = '%d', 'username' = '%s', 'database-name' = '%s'", s.options, s.running.Port, s.user, s.database)
}

// declarations returns the statements that declare the orders, as an upsert stream, and their lines, with retractions.
func (s *shop) declarations() string {
	return fmt.Sprintf(`
		CREATE TABLE orders (id INT PRIMARY KEY NOT ENFORCED, customer INT, total DECIMAL(12, 2), row_kind STRING METADATA VIRTUAL)
			WITH (%[1]s, 'table-name' = 'orders');
		CREATE TABLE order_lines (order_id INT, line INT, amount DECIMAL(10, 2), PRIMARY KEY (order_id, line) NOT ENFORCED)
			WITH (%[1]s, 'table-name' = 'order_lines');
	`, s.cdcOptions())
}

// trade has several clients run random transactions until stop is called. Those that meet a deadlock or a restart are given up.
func (s *shop) trade() (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var clients sync.WaitGroup
	for client := range 3 {
		random := rand.New(rand.NewPCG(7, uint64(client)))
		clients.Go(func() {
			for pace := time.Tick(5 * time.Millisecond); ctx.Err() == nil; <-pace {
				if s.transact(randomChange(random), random.IntN(10) > 0) == nil {
					s.commits.Add(1)
				}
			}
		})
	}
	stop = func() {
		cancel()
		clients.Wait()
	}
	s.t.Cleanup(stop)
	return stop
}

// randomChange returns a transaction. Its last statement brings the order's total up to date.
func randomChange(random *rand.Rand) []string {
	id, customer := random.IntN(300), random.IntN(5)
	statements := []string{fmt.Sprintf("UPDATE orders SET customer = %d WHERE id = %d", customer, id)}
	switch random.IntN(8) {
	case 0:
		statements = append(statements, fmt.Sprint("DELETE FROM order_lines WHERE order_id = ", id), fmt.Sprint("DELETE FROM orders WHERE id = ", id))
	case 1:
		statements = append(statements, fmt.Sprintf("DELETE FROM order_lines WHERE order_id = %d AND line = %d", id, random.IntN(3)))
	case 2:
		statements = append(statements, fmt.Sprintf("UPDATE order_lines SET line = line + 10 WHERE order_id = %d AND line < 3", id))
	case 3, 4:
		statements = append(statements, fmt.Sprintf("UPDATE order_lines SET amount = amount + 0.%02d WHERE order_id = %d", random.IntN(100), id))
	default:
		statements = []string{fmt.Sprintf("INSERT INTO orders VALUES (%d, %d, 0)", id, customer)}
		for line := range 1 + random.IntN(4) {
			statements = append(statements, fmt.Sprintf("INSERT INTO order_lines VALUES (%d, %d, %d.25)", id, line, random.IntN(100)))
		}
	}
	return append(statements, fmt.Sprintf("UPDATE orders SET total = (SELECT COALESCE(SUM(amount), 0) FROM order_lines WHERE order_id = %d) WHERE id = %[1]d", id))
}

func (s *shop) transact(statements []string, commit bool) error {
	tx, err := s.BeginTx(context.Background(), &sql.TxOptions{Isolation: sql.LevelSerializable})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	for _, statement := range statements {
		if _, err := tx.Exec(statement); err != nil {
			return err
		}
	}
	if !commit {
		return sql.ErrTxDone
	}
	return tx.Commit()
}

// awaitCommits returns once n more transactions have committed.
func (s *shop) awaitCommits(n int64) {
	want := s.commits.Load() + n
	require.Eventually(s.t, func() bool { return s.commits.Load() >= want }, time.Minute, time.Millisecond)
}
