//go:build integration

package postgrescdc

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/testserver"
)

func TestWrongWALLevelSaysWhatToDo(t *testing.T) {
	server, err := testserver.PostgresWith("--wal_level=replica")
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Close() })
	d := databaseOn(t, server, "postgres").session()
	d.exec(createItems)
	d.Start("items", itemColumns).Fails("wal_level = replica", "ALTER SYSTEM SET wal_level = logical")
	require.Equal(t, "0 slots, 0 publications", d.leftovers())

	require.NoError(t, d.Start("items", itemColumns, "'scan.startup.mode' = 'snapshot'").Err(), "a snapshot alone needs no log")
}
