package jdbc_test

import (
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/connectors/blackhole"
	"github.com/freshet-sql/freshet/connectors/datagen"
)

const (
	// benchRows is enough for connecting, which each query does and the plain programs do not, to be a small part.
	benchRows = 1 << 18
	// The plain programs send as many rows in a statement and in a transaction as the connector does.
	statementRows, transactionRows = 512, 4096
)

func BenchmarkSQLite(b *testing.B) { benchmark(b, newSQLite(b)) }

// benchmark times whole queries against plain programs on the same driver.
func benchmark(b *testing.B, d *database) {
	const columns = "(id BIGINT PRIMARY KEY, name VARCHAR(20), score INT)"
	if d.kind == 0 {
		d.exec("PRAGMA journal_mode = wal")
	}
	d.exec("CREATE TABLE t "+columns, "CREATE TABLE u "+columns)
	d.fill(benchRows)
	const declared = "id BIGINT PRIMARY KEY NOT ENFORCED, name STRING, score INT"
	engine := newEngine(b, d.declare("t", declared)+d.declare("u", declared)+fmt.Sprintf(`
		CREATE TABLE ids (id BIGINT, p AS PROCTIME()) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000000',
			'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '%d');
		CREATE TABLE nowhere (id BIGINT, name STRING, score INT) WITH ('connector' = 'blackhole')`, benchRows-1),
		freshet.WithConnectors(datagen.Connector(), blackhole.Connector()))
	for _, c := range []struct {
		name, query string
		plain       func(*testing.B)
	}{
		{"scan", "INSERT INTO nowhere SELECT * FROM t", d.plainScan},
		{"lookup", "INSERT INTO nowhere SELECT t.* FROM ids JOIN t FOR SYSTEM_TIME AS OF ids.p ON ids.id = t.id", d.plainLookup},
		{"sink", "INSERT INTO u SELECT id, 'name ' || CAST(id AS STRING), CAST(MOD(id, 100) AS INT) FROM ids", d.plainSink},
	} {
		b.Run(c.name, func(b *testing.B) {
			timed := func(work func()) time.Duration {
				d.exec(d.either("DELETE FROM u", "TRUNCATE u", "TRUNCATE u"))
				start := time.Now()
				work()
				return time.Since(start)
			}
			var ours, plain time.Duration
			for b.Loop() {
				plain += timed(func() { c.plain(b) })
				ours += timed(func() { require.NoError(b, engine.Exec(b.Context(), c.query)) })
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(b.N*benchRows)/ours.Seconds(), "rows/s")
			b.ReportMetric(100*plain.Seconds()/ours.Seconds(), "%plain")
		})
	}
}

func (d *database) prepare(b *testing.B, text string) *sql.Stmt {
	statement, err := d.PrepareContext(b.Context(), text)
	require.NoError(b, err)
	return statement
}

// tuples returns the placeholders for a statement's rows.
func (d *database) tuples(width int, before, after string) string {
	rows := make([]string, statementRows)
	for row := range rows {
		marks := make([]string, width)
		for i := range marks {
			marks[i] = d.either("?", "?", fmt.Sprint("$", row*width+i+1))
		}
		rows[row] = before + strings.Join(marks, ", ") + after
	}
	return strings.Join(rows, ", ")
}

func drain(b *testing.B, statement *sql.Stmt, arguments ...any) (n int) {
	rows, err := statement.QueryContext(b.Context(), arguments...)
	require.NoError(b, err)
	defer func() { _ = rows.Close() }()
	var id, score int64
	var name string
	for ; rows.Next(); n++ {
		if err := rows.Scan(&id, &name, &score); err != nil {
			b.Fatal(err)
		}
	}
	require.NoError(b, rows.Err())
	return n
}

// plainScan orders the rows, as a scan that can resume must.
func (d *database) plainScan(b *testing.B) {
	statement := d.prepare(b, "SELECT id, name, score FROM t ORDER BY id")
	defer func() { _ = statement.Close() }()
	require.Equal(b, benchRows, drain(b, statement))
}

func (d *database) plainLookup(b *testing.B) {
	statement := d.prepare(b, "SELECT id, name, score FROM t WHERE id IN ("+d.tuples(1, "", "")+")")
	defer func() { _ = statement.Close() }()
	keys := make([]any, statementRows)
	for first := 0; first < benchRows; first += statementRows {
		for i := range keys {
			keys[i] = int64(first + i)
		}
		require.Equal(b, statementRows, drain(b, statement, keys...))
	}
}

func (d *database) plainSink(b *testing.B) {
	const standard = " ON CONFLICT (id) DO UPDATE SET name = excluded.name, score = excluded.score"
	statement := d.prepare(b, "INSERT INTO u (id, name, score) VALUES "+d.tuples(3, "(", ")")+
		d.either(standard, " ON DUPLICATE KEY UPDATE name = VALUES(name), score = VALUES(score)", standard))
	defer func() { _ = statement.Close() }()
	var values []any
	for id := int64(0); id < benchRows; {
		tx, err := d.BeginTx(b.Context(), nil)
		require.NoError(b, err)
		for range transactionRows / statementRows {
			for values = values[:0]; len(values) < 3*statementRows; id++ {
				values = append(values, id, "name "+strconv.FormatInt(id, 10), id%100)
			}
			_, err = tx.StmtContext(b.Context(), statement).ExecContext(b.Context(), values...) //nolint:sqlclosecheck // it ends with tx
			require.NoError(b, err)
		}
		require.NoError(b, tx.Commit())
	}
}
