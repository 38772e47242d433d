package freshet_test

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/sqldriver"
)

// hosting returns an engine with a host's own tables, and the folder of their files.
func hosting(t *testing.T, options ...freshet.Option) (*freshet.Engine, string) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "prices.csv"), []byte("1,10\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "other.csv"), []byte("2,20\n"), 0o600))
	return open(t, strings.ReplaceAll(`
		CREATE TABLE prices (id INT, price INT) WITH ('connector' = 'filesystem', 'path' = 'DIR/prices.csv', 'format' = 'csv');
		CREATE TABLE archive (id INT, price INT) WITH ('connector' = 'filesystem', 'path' = 'DIR/archive', 'format' = 'csv');
		CREATE VIEW other AS SELECT * FROM prices /*+ OPTIONS('path' = 'DIR/other.csv') */;
		CREATE TABLE salaries (id INT PRIMARY KEY NOT ENFORCED, wage INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
		INSERT INTO salaries VALUES (1, 500, TIMESTAMP '2024-01-01 00:00:00');
		CREATE VIEW staff AS SELECT id FROM salaries;
		CREATE VIEW team AS SELECT id FROM staff;
		CREATE MATERIALIZED VIEW headcount AS SELECT COUNT(*) AS n FROM salaries;
		CREATE DATABASE payroll;
		CREATE TABLE payroll.prices (wage INT PRIMARY KEY NOT ENFORCED)`, "DIR", dir), options...), dir
}

// attempt runs a statement by the call that takes it.
func attempt(t *testing.T, engine *freshet.Engine, statement string, args ...any) error {
	t.Helper()
	result, err := freshet.Query[row](t.Context(), engine, statement, args...)
	if err == nil {
		return result.Close()
	}
	if strings.Contains(err.Error(), "gives no rows") {
		return engine.Exec(t.Context(), statement, args...)
	}
	return err
}

func TestSandboxedSQLReachesNothingOutside(t *testing.T) {
	var printed bytes.Buffer
	engine, dir := hosting(t, freshet.WithStdio(strings.NewReader("1\n"), &printed, &printed))
	const file, hint = `('connector' = 'filesystem', 'path' = 'DIR/new', 'format' = 'csv')`, ` /*+ OPTIONS('path' = 'DIR/new') */ `
	for _, statement := range []string{
		`CREATE TABLE t (id INT) WITH ` + file,
		`CREATE TEMPORARY TABLE prices (id INT) WITH ` + file,
		`CREATE TABLE t WITH ` + file + ` AS SELECT 1 AS id`,
		`CREATE TABLE t WITH ('connector' = 'print') AS SELECT 1 AS id`,
		`CREATE TABLE t WITH ('path' = 'DIR/new') LIKE prices`,
		`CREATE TABLE t AS SELECT * FROM prices` + hint,
		`CREATE VIEW v AS SELECT * FROM prices` + hint,
		`CREATE MATERIALIZED VIEW v AS SELECT * FROM prices` + hint,
		`SELECT * FROM prices` + hint,
		`SELECT id FROM salaries /*+ options('connector' = 'filesystem', 'path' = '-', 'format' = 'csv') */`,
		`WITH p AS (SELECT * FROM prices` + hint + `) SELECT * FROM other WHERE id IN (SELECT id FROM p)`,
		`SELECT * FROM salaries s JOIN prices` + hint + `FOR SYSTEM_TIME AS OF s.ts AS p ON s.id = p.id`,
		`EXPLAIN SELECT * FROM prices` + hint,
		`INSERT INTO archive` + hint + `VALUES (1, 1)`,
		`EXECUTE STATEMENT SET BEGIN INSERT INTO archive` + hint + `VALUES (1, 1); END`,
		`SET 'execution.checkpointing.dir' = 'DIR/new'`,
		`SET 'execution.state-recovery.path' = 'DIR/new'`,
		`SET`, `RESET`, `USE payroll`, `DROP JOB IF EXISTS 'j'`, `SHOW CREATE TABLE prices`, `SHOW CREATE VIEW other`,
	} {
		err := attempt(t, engine, strings.ReplaceAll(statement, "DIR", dir), freshet.Sandboxed())
		require.ErrorIs(t, err, freshet.ErrInvalid, statement)
		require.ErrorContains(t, err, "not allowed in sandboxed SQL", statement)
	}
	_, err := engine.Submit(t.Context(), "job", strings.ReplaceAll(`INSERT INTO archive`+hint+`VALUES (1, 1)`, "DIR", dir), freshet.Sandboxed())
	require.ErrorContains(t, err, "not allowed in sandboxed SQL")
	require.ErrorIs(t, attempt(t, engine, fmt.Sprintf(`SELECT * FROM '%s/other.csv'`, dir), freshet.Sandboxed()), freshet.ErrInvalid)
	assert.NoDirExists(t, filepath.Join(dir, "new"))
	assert.Empty(t, printed.String())
}

func TestSandboxedSQLUsesTheHostsTablesAndItsOwn(t *testing.T) {
	engine, _ := hosting(t)
	require.NoError(t, engine.Exec(t.Context(), `
		CREATE TABLE mine WITH ('retention' = 'all') LIKE prices (EXCLUDING OPTIONS);
		INSERT INTO mine SELECT * FROM other;
		INSERT INTO archive SELECT * FROM prices;
		CREATE VIEW everything AS SELECT * FROM mine UNION ALL SELECT * FROM archive`, freshet.Sandboxed()))
	batch := freshet.Set("execution.runtime-mode", "batch")
	assert.Equal(t, []string{"+I [30]"}, changes(t, query(t, engine, `SELECT SUM(price) FROM everything`, freshet.Sandboxed(), batch)))
}

func TestOnlyTablesHidesTheOthers(t *testing.T) {
	engine, dir := hosting(t)
	only := freshet.OnlyTables("prices", "team", "headcount", "dropped")
	for _, statement := range []string{
		`SELECT * FROM salaries`,
		`SELECT * FROM default_catalog.default_database.salaries`,
		`SELECT * FROM salarie`,
		`SELECT * FROM payroll.prices`,
		`SELECT * FROM payrol.prices`,
		`SELECT * FROM other`,
		`SELECT (SELECT MAX(wage) FROM salaries) FROM prices`,
		`SELECT * FROM prices WHERE EXISTS (SELECT * FROM salaries)`,
		`WITH prices AS (SELECT * FROM salaries) SELECT * FROM prices`,
		`SELECT * FROM (SELECT id, PROCTIME() AS now FROM prices) p JOIN salaries FOR SYSTEM_TIME AS OF p.now AS s ON p.id = s.id`,
		`SELECT * FROM TUMBLE(TABLE salaries, DESCRIPTOR(ts), INTERVAL '1' HOUR)`,
		`EXPLAIN SELECT * FROM salaries`,
		`EXPLAIN INSERT INTO archive SELECT * FROM prices`,
		`DESCRIBE salaries`, `SHOW COLUMNS FROM salaries`, `SHOW TABLES FROM payroll`,
	} {
		// An engine that never had the others is the measure of giving nothing away.
		want := attempt(t, open(t, `CREATE TABLE prices (id INT, price INT)`), statement)
		require.Error(t, want, statement)
		require.EqualError(t, attempt(t, engine, statement, only), want.Error(), statement)
	}
	require.EqualError(t, attempt(t, engine, `TABLE team`, only), "line 1, column 7: the view \"team\" reads a table that this query may not\nTABLE team\n      ^")
	require.ErrorContains(t, attempt(t, engine, fmt.Sprintf(`SELECT * FROM prices /*+ OPTIONS('path' = '%s/other.csv') */`, dir), only), "not allowed")
	require.ErrorContains(t, attempt(t, engine, `SELECT * FROM ?`, freshet.From("salaries").Select("wage"), only), `unknown table "salaries"`)
	require.ErrorContains(t, attempt(t, engine, `SELECT * FROM prices`, freshet.OnlyTables()), `unknown table "prices"`)

	assert.Equal(t, []string{"+I [headcount]", "+I [prices]", "+I [team]"}, changes(t, query(t, engine, `SHOW TABLES`, only)))
	assert.Equal(t, []string{"+I [default_database]"}, changes(t, query(t, engine, `SHOW DATABASES`, only)))
}

func TestOnlyTablesLetsTheListedBeRead(t *testing.T) {
	engine, _ := hosting(t)
	require.NoError(t, engine.Flush(t.Context()))
	db := sql.OpenDB(sqldriver.NewConnector(engine))
	defer func() { require.NoError(t, db.Close()) }()
	for statement, tables := range map[string][]string{
		`SELECT id FROM prices`:                   {"default_database.prices"},
		`SELECT n FROM headcount`:                 {"headcount"},
		`SELECT id FROM team`:                     {"team", "staff", "`salaries`"},
		`SELECT COUNT(*) + 1 FROM payroll.prices`: {"payroll.prices"},
	} {
		var got int
		require.NoError(t, db.QueryRowContext(t.Context(), statement, freshet.OnlyTables(tables...)).Scan(&got), statement)
		assert.Equal(t, 1, got, statement)
		assert.ErrorIs(t, db.QueryRowContext(t.Context(), statement, freshet.OnlyTables(tables[1:]...)).Scan(&got), freshet.ErrInvalid, statement)
	}
}

func TestMisplacedRestrictionIsRefused(t *testing.T) {
	engine, _ := hosting(t)
	only := freshet.OnlyTables("prices")
	require.ErrorContains(t, engine.Exec(t.Context(), `DROP TABLE prices`, only), "only Query takes OnlyTables")
	require.ErrorContains(t, attempt(t, engine, `TABLE prices`, only, freshet.OnlyTables("salaries")), "only once")
	assert.ErrorContains(t, attempt(t, engine, `TABLE ?`, freshet.FromSQL(`SELECT ? FROM salaries`, only)), "belongs among the arguments of the call")
}

func ExampleOnlyTables() {
	ctx := context.Background()
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()
	check(engine.Exec(ctx, `CREATE TABLE prices (price INT); CREATE TABLE salaries (wage INT)`))
	_, err = freshet.Query[int](ctx, engine, `SELECT wage FROM salaries`, freshet.OnlyTables("prices"))
	fmt.Println(err)
	// Output:
	// line 1, column 18: unknown table "salaries"
	// SELECT wage FROM salaries
	//                  ^
}
