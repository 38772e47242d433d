package command_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/quote"
)

// Values are grouped by their bits, and a NaN that has been 32 bits wide comes back with others.
func TestNaNIsOneValueWhereverItComesFrom(t *testing.T) {
	for _, format := range []string{"csv", "json", "raw", "avro", "parquet"} {
		status, stdout, stderr := run(t.Context(), fmt.Sprintf(`SET 'execution.runtime-mode' = 'batch';
			CREATE TABLE stored (f FLOAT) WITH ('connector' = 'filesystem', 'path' = %s, 'format' = '%s');
			CREATE VIEW made AS SELECT CAST(s AS FLOAT) AS f FROM (VALUES ('NaN'), ('NaN')) AS t (s);
			INSERT INTO stored SELECT f FROM made;
			SELECT CAST(COUNT(DISTINCT f) AS STRING) || ' of ' || CAST(COUNT(*) AS STRING) FROM
				(TABLE made UNION ALL TABLE stored UNION ALL SELECT SUM(f) FROM made UNION ALL SELECT VAR_POP(f) FROM made)`,
			quote.Text(t.TempDir()), format), "run", "-")
		require.Zero(t, status, stderr)
		assert.Contains(t, stdout, "1 of 6", format)
	}
}
