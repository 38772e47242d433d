package metrics_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/monitor/metrics"
)

// gather returns each sample by its name and the values of its labels, which come in the order of their names.
func gather(t *testing.T, registry *prometheus.Registry) map[string]float64 {
	t.Helper()
	families, err := registry.Gather()
	require.NoError(t, err)
	samples := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			words := []string{strings.TrimPrefix(family.GetName(), "freshet_")}
			for _, label := range metric.GetLabel() {
				words = append(words, label.GetValue())
			}
			assert.Equal(t, strings.HasSuffix(family.GetName(), "_total"), metric.GetCounter() != nil, family.GetName())
			samples[strings.Join(words, "|")] = metric.GetCounter().GetValue() + metric.GetGauge().GetValue()
		}
	}
	return samples
}

func watched(t *testing.T, script string) (*freshet.Engine, *prometheus.Registry) {
	t.Helper()
	engine, err := freshet.Open(freshet.WithLogger(nil), freshet.Set("freshet.memory.engine-budget", "64 MB"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, engine.Close()) })
	require.NoError(t, engine.Exec(t.Context(), script))
	registry := prometheus.NewPedanticRegistry()
	require.NoError(t, registry.Register(metrics.NewCollector(engine)))
	return engine, registry
}

func TestCollectorFollowsAJob(t *testing.T) {
	engine, registry := watched(t, `
		CREATE TABLE a (ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('retention' = 'all');
		CREATE TABLE b (ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
		CREATE TABLE sink (n BIGINT) WITH ('connector' = 'blackhole')`)
	job, err := engine.Submit(t.Context(), "counts", `INSERT INTO sink
		SELECT COUNT(*) FROM (SELECT * FROM a UNION ALL SELECT * FROM b) GROUP BY TUMBLE(ts, INTERVAL '1' SECOND)`,
		freshet.Set("freshet.memory.query-budget", "1 MB"))
	require.NoError(t, err)
	for _, write := range []string{"a VALUES TIMESTAMP '1970-01-01 00:01:00'", "b VALUES TIMESTAMP '1970-01-01 00:00:10.5'", "b VALUES TIMESTAMP '1970-01-01 00:00:01'"} {
		require.NoError(t, engine.Exec(t.Context(), "INSERT INTO "+write))
		require.NoError(t, engine.Flush(t.Context()))
	}

	const window = "|job|counts|WindowAggregate"
	samples := gather(t, registry)
	assert.Subset(t, samples, map[string]float64{
		"memory_budget_bytes":                     64 << 20,
		"dataflow_memory_budget_bytes|job|counts": 1 << 20,
		"dataflow_running|job|counts":             1,
		"dataflow_failed|job|counts":              0,

		"operator_rows_in_total" + window:                           3,
		"operator_rows_out_total" + window:                          0,
		"operator_state_rows" + window:                              2,
		"operator_late_rows_total" + window:                         1,
		"operator_dropped_rows_total" + window + "|late":            1,
		"operator_blocked_seconds_total" + window:                   0,
		"operator_watermark_timestamp_seconds" + window:             10.5,
		"operator_watermark_held_back|Watermark b|job|counts|Union": 1,
	})
	table, state := samples["table_bytes|a"], samples["operator_state_bytes"+window]
	assert.Positive(t, min(table, state))
	assert.InDelta(t, table+state, samples["memory_bytes"], 0)

	require.NoError(t, job.Stop(t.Context()))
	assert.NotContains(t, gather(t, registry), "dataflow_running|job|counts")
	require.NoError(t, engine.Close())
	assert.Contains(t, gather(t, registry), "memory_bytes")
}

func TestNoNameSpoilsAScrape(t *testing.T) {
	engine, registry := watched(t, "CREATE TABLE t (k INT); CREATE TABLE `t #2` (k INT); CREATE DATABASE other; CREATE TABLE other.t (k INT);"+
		"CREATE TABLE sink (k INT) WITH ('connector' = 'blackhole');"+
		"CREATE MATERIALIZED VIEW v AS SELECT * FROM t; CREATE MATERIALIZED VIEW other.v AS SELECT * FROM t")
	for _, name := range []string{"\xfe", "\xff", "line\n\"quote\""} {
		_, err := engine.Submit(t.Context(), name, "INSERT INTO sink SELECT * FROM t UNION ALL SELECT * FROM other.t UNION ALL SELECT * FROM `t #2`")
		require.NoError(t, err)
	}
	assert.Contains(t, gather(t, registry), `dataflow_running|job|"\xff"`)
}

func ExampleNewCollector() {
	ctx := context.Background()
	engine, err := freshet.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = engine.Close() }()
	registry := prometheus.NewRegistry() // to be served with promhttp.HandlerFor
	registry.MustRegister(metrics.NewCollector(engine))

	err = engine.Exec(ctx, `
		CREATE TABLE clicks (user_id STRING);
		CREATE MATERIALIZED VIEW users AS SELECT DISTINCT user_id FROM clicks;
		INSERT INTO clicks VALUES ('alice'), ('bob'), ('alice')`)
	if err := errors.Join(err, engine.Flush(ctx)); err != nil {
		fmt.Println(err)
	}

	families, _ := registry.Gather()
	for _, family := range families {
		if family.GetName() == "freshet_operator_rows_in_total" {
			first := family.GetMetric()[0]
			fmt.Println(first.GetLabel()[2].GetValue(), first.GetCounter().GetValue())
		}
	}
	// Output: Aggregate 3
}
