package sqldriver_test

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/sqldriver"
)

func TestAQuerySeesWhatExecWrote(t *testing.T) {
	db, _ := open(t, "CREATE TABLE accounts (id INT PRIMARY KEY NOT ENFORCED, balance INT)")
	_, err := db.Exec("CREATE MATERIALIZED VIEW total AS ?", freshet.From("accounts").Select("SUM(balance * ?) AS cents", 100))
	require.NoError(t, err)
	insert, err := db.Prepare("INSERT INTO accounts VALUES (?, ?), (0, NULL)")
	require.NoError(t, err)
	for id := 1; id <= 20; id++ {
		_, err := insert.Exec(id, 1)
		require.NoError(t, err)
		require.Equal(t, []string{strconv.Itoa(100 * id)}, texts(t, db, "SELECT cents FROM total"))
	}
	require.Equal(t, []string{"0"}, texts(t, db, "SELECT id FROM accounts WHERE balance IS NULL"))
}

func Example() {
	ctx := context.Background()
	engine, err := freshet.Open()
	check(err)
	defer func() { check(engine.Close()) }()
	db := sql.OpenDB(sqldriver.NewConnector(engine))
	defer func() { check(db.Close()) }()

	_, err = db.ExecContext(ctx, `
		CREATE TABLE clicks (user_id STRING, url STRING);
		CREATE MATERIALIZED VIEW visits AS SELECT user_id, COUNT(*) AS n FROM clicks GROUP BY user_id`)
	check(err)
	_, err = db.ExecContext(ctx, `INSERT INTO clicks VALUES (?, '/home'), (?, '/cart')`, "alice", "alice")
	check(err)

	var n int
	check(db.QueryRowContext(ctx, `SELECT n FROM visits WHERE user_id = ?`, "alice").Scan(&n))
	fmt.Println(n)
	// Output: 2
}
