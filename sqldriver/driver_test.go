package sqldriver_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/sqldriver"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const manyRows = `CREATE TABLE many (n BIGINT) WITH ('connector' = 'datagen', 'number-of-rows' = '1000000000000', 'rows-per-second' = '1000000000')`

func open(t *testing.T, script string) (*sql.DB, *freshet.Engine) {
	t.Helper()
	engine, err := freshet.Open(freshet.WithLogger(nil), freshet.Set("table.local-time-zone", "UTC"))
	require.NoError(t, err)
	db := sql.OpenDB(sqldriver.NewConnector(engine))
	t.Cleanup(func() { require.NoError(t, errors.Join(db.Close(), engine.Close())) })
	_, err = db.ExecContext(t.Context(), script)
	require.NoError(t, err)
	return db, engine
}

// texts returns the rows of a query that has one column.
func texts(t *testing.T, db *sql.DB, query string, args ...any) (all []string) {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), query, args...)
	require.NoError(t, err)
	for rows.Next() {
		var text string
		require.NoError(t, rows.Scan(&text))
		all = append(all, text)
	}
	require.NoError(t, rows.Err())
	return all
}

func TestQueryGivesOnlyFinalRows(t *testing.T) {
	db, _ := open(t, `CREATE VIEW v (k, n) AS VALUES ('a', 1), ('b', 5), ('a', 2)`)
	const sums = `SELECT SUM(n) AS s FROM v GROUP BY k ORDER BY s DESC`
	require.Equal(t, []string{"5", "3"}, texts(t, db, sums))
	require.Equal(t, []string{"5", "3"}, texts(t, db, sums, freshet.Set("execution.runtime-mode", "streaming"), freshet.AsUpsert))
	require.Equal(t, []string{"b"}, texts(t, db, "?", freshet.From("v").Filter("n > ?", 2).Select("k")))
	require.Equal(t, []string{"v"}, texts(t, db, "SHOW VIEWS"))
	require.ErrorIs(t, db.QueryRow("SELECT k FROM v WHERE n > 9").Scan(new(string)), sql.ErrNoRows)
}

func TestEveryTypeScansIntoItsScanType(t *testing.T) {
	db, _ := open(t, "")
	noon := time.Date(2025, 1, 2, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		sqlType, name string
		arg, want     any
	}{
		{"BOOLEAN", "BOOLEAN", true, sql.NullBool{Bool: true, Valid: true}},
		{"TINYINT", "TINYINT", 7, sql.NullInt64{Int64: 7, Valid: true}},
		{"FLOAT", "FLOAT", 0.5, sql.NullFloat64{Float64: 0.5, Valid: true}},
		{"DECIMAL(30, 2)", "DECIMAL", changelog.NewDecimal(math.MaxInt64, 1), sql.NullString{String: "922337203685477580.70", Valid: true}},
		{"VARCHAR(9)", "STRING", "it's ?", sql.NullString{String: "it's ?", Valid: true}},
		{"BYTES", "BYTES", []byte{0, 255}, []byte{0, 255}},
		{"DATE", "DATE", noon, sql.NullTime{Time: noon.Add(-12 * time.Hour), Valid: true}},
		{"TIMESTAMP_LTZ(3)", "TIMESTAMP_LTZ", noon, sql.NullTime{Time: noon, Valid: true}},
		{"TIME", "TIME", "01:00:00", sql.Null[time.Duration]{V: time.Hour, Valid: true}},
		{"ARRAY<INT>", "ARRAY", []int{1, 2}, []any{int64(1), int64(2)}},
	} {
		rows, err := db.Query("SELECT CAST(? AS "+c.sqlType+") AS v, CAST(? AS "+c.sqlType+") AS absent", c.arg, nil)
		require.NoError(t, err)
		columns, err := rows.ColumnTypes()
		require.NoError(t, err)
		require.Equal(t, []string{"v", c.name}, []string{columns[0].Name(), columns[0].DatabaseTypeName()})
		nullable, known := columns[1].Nullable()
		require.True(t, nullable && known)

		value, absent := reflect.New(columns[0].ScanType()), reflect.New(columns[1].ScanType())
		require.True(t, rows.Next())
		require.NoError(t, rows.Scan(value.Interface(), absent.Interface()))
		require.Equal(t, c.want, value.Elem().Interface())
		require.Zero(t, absent.Elem().Interface(), c.sqlType)
		require.NoError(t, rows.Close())
	}
}

func TestColumnSizes(t *testing.T) {
	db, _ := open(t, "")
	rows, err := db.Query("SELECT CAST(1 AS DECIMAL(9, 2)), CAST('a' AS VARCHAR(5)), CAST('a' AS STRING)")
	require.NoError(t, err)
	columns, err := rows.ColumnTypes()
	require.NoError(t, errors.Join(err, rows.Close()))
	var sizes [][]any
	for _, column := range columns {
		precision, scale, exact := column.DecimalSize()
		length, varies := column.Length()
		sizes = append(sizes, []any{int(precision), int(scale), exact, length, varies})
	}
	require.Equal(t, [][]any{{9, 2, true, int64(0), false}, {0, 0, false, int64(5), true}, {0, 0, false, int64(math.MaxInt64), true}}, sizes)
}

type shouted string

func (s shouted) Value() (driver.Value, error) { return strings.ToUpper(string(s)), nil }

func TestArguments(t *testing.T) {
	db, _ := open(t, "")
	require.Equal(t, []string{"HEY"}, texts(t, db, "SELECT ?", shouted("hey")))
	require.Equal(t, []string{"none"}, texts(t, db, "SELECT COALESCE(?, ?, 'none')", (*shouted)(nil), sql.NullString{}))
	require.Equal(t, []string{"1970-01-01T01:00:00Z"}, texts(t, db, "SELECT ? + ?", time.Unix(0, 0), sql.Null[time.Duration]{V: time.Hour, Valid: true}))

	doubled, err := db.Prepare("SELECT 2 * ?")
	require.NoError(t, err)
	for n := range 3 {
		var got int
		require.NoError(t, doubled.QueryRow(n).Scan(&got))
		require.Equal(t, 2*n, got)
	}
	require.ErrorContains(t, doubled.QueryRow().Err(), "1 parameters, but 0 values")
}

func TestRefusals(t *testing.T) {
	db, engine := open(t, "CREATE TABLE clicks (url STRING)")
	err := db.QueryRow("SELECT * FROM clicks").Err()
	require.ErrorIs(t, err, freshet.ErrInvalid)
	require.ErrorContains(t, err, `"clicks" has no end`)
	require.ErrorIs(t, db.QueryRow("SELEC 1").Err(), freshet.ErrSyntax)
	require.ErrorIs(t, db.QueryRow("SELECT 1 / n FROM (VALUES (1), (0)) AS t (n) ORDER BY n").Scan(new(int)), freshet.ErrBadValue)
	require.ErrorIs(t, db.QueryRow("SELECT ?", sql.Named("n", 1)).Err(), errors.ErrUnsupported)
	_, err = db.Begin()
	require.ErrorIs(t, err, errors.ErrUnsupported)

	result, err := db.Exec("DROP TABLE clicks")
	require.NoError(t, err)
	_, err = result.RowsAffected()
	require.ErrorIs(t, err, errors.ErrUnsupported)

	require.NoError(t, db.Ping())
	require.NoError(t, engine.Close())
	require.ErrorIs(t, db.Ping(), freshet.ErrClosed)
}

func TestAQueryCanBeEndedEarly(t *testing.T) {
	for name, c := range map[string]struct {
		end  func(*sql.Rows, *freshet.Engine, context.CancelFunc) error
		want error
	}{
		"rows closed":   {func(rows *sql.Rows, _ *freshet.Engine, _ context.CancelFunc) error { return rows.Close() }, nil},
		"engine closed": {func(_ *sql.Rows, engine *freshet.Engine, _ context.CancelFunc) error { return engine.Close() }, freshet.ErrClosed},
		"cancelled":     {func(_ *sql.Rows, _ *freshet.Engine, cancel context.CancelFunc) error { cancel(); return nil }, context.Canceled},
	} {
		t.Run(name, func(t *testing.T) {
			db, engine := open(t, manyRows)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			rows, err := db.QueryContext(ctx, "SELECT n FROM many")
			require.NoError(t, err)
			require.True(t, rows.Next())
			require.NoError(t, c.end(rows, engine, cancel))
			for rows.Next() {
				continue
			}
			require.ErrorIs(t, rows.Err(), c.want)
		})
	}
}

func TestCancellingEndsTheWaitForAFirstRow(t *testing.T) {
	db, _ := open(t, manyRows)
	ctx, cancel := context.WithCancel(t.Context())
	row := db.QueryRowContext(ctx, "SELECT MAX(n) FROM many")
	go cancel()
	require.ErrorIs(t, row.Scan(new(int64)), context.Canceled)
}

func TestExecInsertsValues(t *testing.T) {
	db, engine := open(t, "CREATE TABLE notes (id INT, body STRING) WITH ('retention' = 'all')")
	_, err := db.ExecContext(t.Context(), "INSERT INTO notes VALUES (?, ?), (?, ?)", 1, "it's", 2, nil)
	require.NoError(t, err)
	result, err := freshet.Query[changelog.Row](t.Context(), engine, "TABLE notes")
	require.NoError(t, err)
	require.NoError(t, engine.Shutdown(t.Context()))
	var got []changelog.Row
	for change, err := range result.Changes() {
		require.NoError(t, err)
		got = append(got, change.Row)
	}
	require.Equal(t, []changelog.Row{{int64(1), "it's"}, {int64(2), nil}}, got)
}
