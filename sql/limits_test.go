package sql_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/sql"
)

func TestOversizedScriptsAreNotReadToTheirEnd(t *testing.T) {
	for first, link := range map[string]string{
		"SELECT ": "NOT ", "SELECT +": "- ", "SELECT 1": "+a", "SELECT 2": "*a", "SELECT 3": "=a", "SELECT a": "[1]",
		"TABLE t": " UNION TABLE t", "SELECT * FROM t": ",t", "SELECT b": ",a",
	} {
		err := sql.Check(first + strings.Repeat(link, 20_000) + " ) )")
		require.ErrorIs(t, err, diag.ErrLimit, link)
		placed, _ := errors.AsType[*diag.Error](err)
		assert.InDelta(t, 10_000, (placed.Column-len(first))/len(link), 2, link)
	}
	require.ErrorIs(t, sql.Check(")"+strings.Repeat(";", 1_000_000)), diag.ErrLimit)
	assert.NoError(t, sql.Check("SELECT 0"+strings.Repeat(" + a * b * c", 6000)), "a product is one term of a sum")
}
