//go:build integration

package main

import (
	"bufio"
	"context"
	"database/sql"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/testserver"
)

func TestInsertComesBackThroughTheLog(t *testing.T) {
	mysqld, err := testserver.MySQL()
	require.NoError(t, err)
	defer func() { _ = mysqld.Close() }()
	db, err := sql.Open("mysql", "root@tcp("+mysqld.Address()+")/?multiStatements=true")
	require.NoError(t, err)
	defer func() { _ = db.Close() }()
	setup, err := os.ReadFile("setup.sql")
	require.NoError(t, err)
	_, err = db.Exec(string(setup))
	require.NoError(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	printed, out := io.Pipe()
	go func() { out.CloseWithError(run(ctx, server{"127.0.0.1", strconv.Itoa(mysqld.Port), "root", ""}, out)) }()
	lines := bufio.NewScanner(printed)
	expect := func(patterns ...string) {
		for len(patterns) > 0 {
			require.True(t, lines.Scan(), "%v is missing: %v", patterns, lines.Err())
			i := slices.IndexFunc(patterns, func(pattern string) bool { return regexp.MustCompile(pattern).Match(lines.Bytes()) })
			require.GreaterOrEqual(t, i, 0, "%q is none of %q", lines.Text(), patterns)
			patterns = slices.Delete(patterns, i, i+1)
		}
	}
	expect(`all_orders \+I {1 alice 1200}`, `all_orders \+I {2 bob 500}`, `totals \+I {alice 1200}`, `totals \+I {bob 500}`,
		`all_orders \+I {\d+ alice 300}`, `totals -U {alice 1200}`, `totals \+U {alice 1500}`)

	_, err = db.Exec("DELETE FROM shop.orders WHERE id = 2")
	require.NoError(t, err)
	expect(`all_orders -D {2 bob 500}`, `totals -D {bob 500}`)

	cancel()
	require.False(t, lines.Scan())
	require.ErrorIs(t, lines.Err(), context.Canceled)
}
