package command_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/command"
)

func TestInterruptedJobOnAViewGoesOn(t *testing.T) {
	const view = `CREATE MATERIALIZED VIEW counted AS SELECT COUNT(*) AS n FROM endless;`
	for name, before := range map[string]string{
		"just after the view":  view,
		"after a finished job": view + `INSERT INTO nowhere VALUES (1); INSERT INTO nowhere VALUES (2);`,
	} {
		t.Run(name, func(t *testing.T) {
			script := fmt.Sprintf(`SET 'execution.checkpointing.dir' = '%s';
				CREATE TABLE endless (k INT) WITH ('connector' = 'datagen', 'rows-per-second' = '10000000');
				CREATE TABLE nowhere (n BIGINT) WITH ('connector' = 'blackhole'); CREATE TABLE shown (n BIGINT) WITH ('connector' = 'print');
				%s INSERT INTO shown SELECT n FROM counted`, t.TempDir(), before)
			for range 3 {
				ctx, cancel := context.WithCancel(t.Context())
				var complaints strings.Builder
				command.Main(ctx, []string{"run", "-e", script}, nil, interrupter{cancel}, &complaints)
				require.Error(t, ctx.Err(), "it printed nothing: %s", &complaints)
				require.Empty(t, complaints.String())
			}
		})
	}
}
