//go:build integration

package postgrescdc

import (
	"context"
	"fmt"
	"strconv"
	"testing"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/connectors/internal/cdc/cdctest"
)

// BenchmarkRead reads rows that were inserted ten to a transaction. Nothing is confirmed, so the slots can be read again and again.
func BenchmarkRead(b *testing.B) {
	const rows = 300_000
	d := newDatabase(b, `CREATE TABLE orders (id bigint PRIMARY KEY, customer int, status text, total numeric(10, 2), placed timestamp(3), note text)`,
		"ALTER TABLE orders REPLICA IDENTITY FULL")
	table := d.Declare("orders", cdctest.OrderColumns)
	firstPosition := func(job string) string {
		reading := cdctest.Follow(b, &cdctest.Feed{Name: job}, table)
		d.stop(reading)
		return reading.Position()
	}
	sourceStart := firstPosition("source")
	plainStart, err := parsePosition(firstPosition("plain"))
	require.NoError(b, err)
	d.exec(fmt.Sprintf(`DO $$ BEGIN FOR low IN 0..%d - 1 BY 10 LOOP
		INSERT INTO orders SELECT n, n %% 1000, 'paid', n / 100.0, timestamp '2024-01-01' + n * interval '7 ms', md5(n::text) FROM generate_series(low, low + 9) n;
		COMMIT;
	END LOOP; END $$`, rows), "VACUUM orders")
	b.Run("log", func(b *testing.B) {
		cdctest.Compare(b, rows, func(deliver func(cdctest.Order)) error { return d.plainLog(plainStart, rows, deliver) }, table, "source", sourceStart)
	})
	b.Run("snapshot", func(b *testing.B) { cdctest.Compare(b, rows, d.plainSnapshot, table, "", "") })
}

func parseOrder(value func(int) []byte) (order cdctest.Order, err error) {
	order.Status, order.Note = string(value(2)), string(value(5))
	if order.ID, err = strconv.ParseInt(string(value(0)), 10, 64); err != nil {
		return order, err
	}
	if order.Customer, err = strconv.ParseInt(string(value(1)), 10, 64); err != nil {
		return order, err
	}
	return order, order.Parse(string(value(3)), string(value(4)))
}

func (d *database) plainSnapshot(deliver func(cdctest.Order)) error {
	rows := d.session().conn.ExecParams(context.Background(), "SELECT * FROM orders", nil, nil, nil, nil)
	for rows.NextRow() {
		order, err := parseOrder(func(i int) []byte { return rows.Values()[i] })
		if err != nil {
			return err
		}
		deliver(order)
	}
	_, err := rows.Close()
	return err
}

func (d *database) plainLog(from position, rows int, deliver func(cdctest.Order)) error {
	ctx := context.Background()
	conn, err := pgconn.Connect(ctx, fmt.Sprintf("postgres://%s@%s/%[1]s?replication=database", d.name, d.server.Address()))
	if err != nil {
		return err
	}
	defer hangUp(conn)
	err = pglogrepl.StartReplication(ctx, conn, from.slot, from.lsn, pglogrepl.StartReplicationOptions{
		PluginArgs: []string{"proto_version '1'", "publication_names '" + from.slot + "'"},
	})
	if err != nil {
		return err
	}
	var transaction []cdctest.Order
	for rows > 0 {
		message, err := nextPlainMessage(conn)
		if err != nil {
			return err
		}
		switch m := message.(type) {
		case *pglogrepl.InsertMessage:
			order, err := parseOrder(func(i int) []byte { return m.Tuple.Columns[i].Data })
			if err != nil {
				return err
			}
			transaction = append(transaction, order)
		case *pglogrepl.CommitMessage:
			for _, order := range transaction {
				deliver(order)
			}
			rows, transaction = rows-len(transaction), transaction[:0]
		}
	}
	return nil
}

func nextPlainMessage(conn *pgconn.PgConn) (pglogrepl.Message, error) {
	for {
		message, err := conn.ReceiveMessage(context.Background())
		if err != nil {
			return nil, err
		}
		if copied, ok := message.(*pgproto3.CopyData); ok && copied.Data[0] == pglogrepl.XLogDataByteID {
			record, err := pglogrepl.ParseXLogData(copied.Data[1:])
			if err != nil {
				return nil, err
			}
			return pglogrepl.Parse(record.WALData)
		}
	}
}
