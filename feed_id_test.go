package freshet_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
)

// idSource sends the ID of each feed that it is given.
type idSource chan string

func (idSource) Mode() changelog.Mode { return changelog.Append }

func (idSource) Bounded() bool { return false }

func (s idSource) Read(ctx context.Context, _ []int, feed connectors.Feed) error {
	s <- feed.(connectors.CheckpointedFeed).ID()
	<-ctx.Done()
	return ctx.Err()
}

func TestFeedIDNamesACheckpointedReader(t *testing.T) {
	const viewA, viewB = "CREATE MATERIALIZED VIEW a AS SELECT n FROM t;", "CREATE MATERIALIZED VIEW b AS SELECT n FROM t;"
	ids := make(idSource, 1)
	start := func(dir string) *freshet.Engine {
		engine, err := freshet.Open(freshet.Set("execution.checkpointing.dir", dir), freshet.WithConnectors(connectors.Connector{
			Name: "ids", NewSource: func(connectors.Table) (connectors.Source, error) { return ids, nil },
		}))
		require.NoError(t, err)
		t.Cleanup(func() { _ = engine.Close() })
		require.NoError(t, engine.Exec(t.Context(), "CREATE TABLE t (n INT) WITH ('connector' = 'ids');"+viewA+viewB))
		require.NoError(t, engine.Start(t.Context()))
		return engine
	}
	dir := t.TempDir()
	engine := start(dir)
	first := <-ids
	require.NotEmpty(t, first)
	require.NoError(t, engine.Close())

	start(t.TempDir())
	assert.NotEqual(t, first, <-ids, "another storage")
	engine = start(dir)
	assert.Equal(t, first, <-ids, "the same storage")
	require.NoError(t, engine.Exec(t.Context(), "DROP MATERIALIZED VIEW a;"+viewA))
	assert.NotEqual(t, first, <-ids, "a second reader beside the first")

	_, err := freshet.Query[int](t.Context(), engine, "SELECT n FROM t")
	require.NoError(t, err)
	assert.Empty(t, <-ids, "a query has no saved state")
}
