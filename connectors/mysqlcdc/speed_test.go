//go:build integration

package mysqlcdc

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/connectors/internal/cdc/cdctest"
)

// BenchmarkRead reads rows that were inserted ten to a transaction. Neither reader encrypts.
func BenchmarkRead(b *testing.B) {
	const rows = 200_000
	d := newDatabase(b, `CREATE TABLE orders (id BIGINT PRIMARY KEY, customer INT, status VARCHAR(10), total DECIMAL(10, 2), placed DATETIME(3), note VARCHAR(60))`)
	table := d.Declare("orders", cdctest.OrderColumns, "'debezium.database.ssl.mode' = 'disabled'")
	empty := cdctest.Follow(b, &cdctest.Feed{}, table)
	empty.Stop()
	var start position
	require.NoError(b, json.Unmarshal([]byte(empty.Position()), &start))
	for first := 0; first < rows; first += 10 {
		d.exec(fmt.Sprintf(`INSERT INTO orders WITH RECURSIVE ids (n) AS (SELECT %d UNION ALL SELECT n + 1 FROM ids WHERE n < %[1]d + 9)
			SELECT n, n %% 1000, 'paid', n / 100, TIMESTAMP '2024-01-01 00:00:00' + INTERVAL n * 7000 MICROSECOND, MD5(n) FROM ids`, first))
	}
	b.Run("snapshot", func(b *testing.B) { cdctest.Compare(b, rows, d.plainSnapshot, table, "", "") })
	b.Run("log", func(b *testing.B) {
		cdctest.Compare(b, rows, func(deliver func(cdctest.Order)) error { return d.plainLog(start.At, rows, deliver) }, table, "", empty.Position())
	})
}

func (d *database) plainSnapshot(deliver func(cdctest.Order)) error {
	conn, err := client.Connect(d.server.Address(), "root", "", d.name)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	statement, err := conn.Prepare("SELECT * FROM orders")
	if err != nil {
		return err
	}
	return statement.ExecuteSelectStreaming(&mysql.Result{}, func(row []mysql.FieldValue) error {
		order := cdctest.Order{ID: row[0].AsInt64(), Customer: row[1].AsInt64(), Status: string(row[2].AsString()), Note: string(row[5].AsString())}
		err := order.Parse(string(row[3].AsString()), string(row[4].AsString()))
		deliver(order)
		return err
	}, nil)
}

func (d *database) plainLog(from place, rows int, deliver func(cdctest.Order)) error {
	syncer := replication.NewBinlogSyncer(replication.BinlogSyncerConfig{
		ServerID: 2, Host: "127.0.0.1", Port: uint16(d.server.Port), User: "root", Logger: slog.New(slog.DiscardHandler),
		VerifyChecksum: true, TimestampStringLocation: time.UTC,
	})
	// Closing waits a tenth of a second, which is no part of reading.
	d.T.Cleanup(syncer.Close)
	events, err := syncer.StartSync(mysql.Position{Name: from.File, Pos: from.Offset})
	if err != nil {
		return err
	}
	var transaction []cdctest.Order
	for rows > 0 {
		event, err := events.GetEvent(context.Background())
		if err != nil {
			return err
		}
		switch e := event.Event.(type) {
		case *replication.RowsEvent:
			for _, row := range e.Rows {
				order := cdctest.Order{ID: row[0].(int64), Customer: int64(row[1].(int32)), Status: row[2].(string), Note: row[5].(string)}
				if err := order.Parse(row[3].(string), row[4].(string)); err != nil {
					return err
				}
				transaction = append(transaction, order)
			}
		case *replication.XIDEvent:
			for _, order := range transaction {
				deliver(order)
			}
			rows, transaction = rows-len(transaction), transaction[:0]
		}
	}
	return nil
}
