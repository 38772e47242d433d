package kafka_test

import (
	"context"
	"encoding/json"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	av "github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/avro"
	"github.com/freshet-sql/freshet/connectors/kafka"
	ft "github.com/freshet-sql/freshet/internal/format/formattest"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Each benchmark runs a query and then a plain program, in turn, on a broker in the same process.
const (
	benchRows       = 400 * vec.BatchSize
	benchPartitions = 4
	clickColumns    = " (id BIGINT NOT NULL, visitor BIGINT NOT NULL, url STRING NOT NULL"
)

type click struct {
	ID      int64  `json:"id"      avro:"id"`
	Visitor int64  `json:"visitor" avro:"visitor"`
	URL     string `json:"url"     avro:"url"`
}

// encoding is a format, and how a plain program would deal with it.
type encoding struct {
	format  string
	columns string // those of a click that it holds
	keyed   bool   // by id, for upsert-kafka
	encode  func(*click) ([]byte, error)
	decode  func([]byte, *click) error
}

func encodings() map[string]encoding {
	schema := av.MustSchemaFor[click]()
	inJSON := encoding{
		format: "json", columns: "id, visitor, url",
		encode: func(c *click) ([]byte, error) { return json.Marshal(c) },
		decode: func(message []byte, c *click) error { return json.Unmarshal(message, c) },
	}
	keyed := inJSON
	keyed.keyed = true
	return map[string]encoding{
		"json": inJSON, "upsert-json": keyed,
		"avro": {
			format: "avro", columns: inJSON.columns,
			encode: func(c *click) ([]byte, error) { return schema.AppendEncode(make([]byte, 0, 64), c) },
			decode: func(message []byte, c *click) error {
				_, err := schema.Decode(message, c)
				return err
			},
		},
		// With next to no encoding, this shows the connector's own cost.
		"raw": {
			format: "raw", columns: "url",
			encode: func(c *click) ([]byte, error) { return []byte(c.URL), nil },
			decode: func(message []byte, c *click) error {
				c.URL = string(message)
				return nil
			},
		},
	}
}

func (e encoding) table(b *broker, changes ...pairs) string {
	switch {
	case e.keyed:
		return b.table("t"+clickColumns+", PRIMARY KEY (id) NOT ENFORCED)", upserts, pairs{"value.format", e.format}, slices.Concat(changes...))
	case e.format == "raw":
		return b.table("t (url STRING NOT NULL)", pairs{"format", e.format}, slices.Concat(changes...))
	}
	return b.table("t"+clickColumns+")", pairs{"format", e.format}, slices.Concat(changes...))
}

// clicks are the rows to write, ready in memory in the form that each program wants. It is also their source.
type clicks struct {
	structs []click
	batches []connectors.Batch
}

func newClicks(b *testing.B) *clicks {
	c, table := &clicks{}, ft.Table(ft.Fields("id visitor url", types.BigInt, types.BigInt, types.String), nil)
	for id := range int64(benchRows) {
		if id%vec.BatchSize == 0 {
			c.batches = append(c.batches, table.NewBatch(ft.All(3)))
		}
		row := click{id, id * 7919 % 100_000, "https://shop.example/products/" + strconv.FormatInt(id%5000, 10) + "?from=search"}
		c.structs = append(c.structs, row)
		require.NoError(b, c.batches[len(c.batches)-1].Append(changelog.Insert, row.ID, row.Visitor, row.URL))
	}
	return c
}

func (*clicks) Mode() changelog.Mode { return changelog.Append }

func (*clicks) Bounded() bool { return true }

func (c *clicks) Read(_ context.Context, columns []int, feed connectors.Feed) error {
	for i, batch := range c.batches {
		if err := feed.EmitAt(strconv.Itoa(i), batch.Project(columns)); err != nil {
			return err
		}
	}
	return nil
}

// runJob runs an INSERT that may read the table "clicks" or write the table "nowhere".
func (c *clicks) runJob(b *testing.B, tables, insert string, options ...freshet.Option) {
	memory := connectors.Connector{Name: "memory", NewSource: func(connectors.Table) (connectors.Source, error) { return c, nil }}
	engine, err := freshet.Open(append(options, freshet.WithConnectors(memory, kafka.Connector(avro.Formats()...), kafka.UpsertConnector()))...)
	require.NoError(b, err)
	defer func() { require.NoError(b, engine.Close()) }()
	require.NoError(b, engine.Exec(b.Context(), tables+"CREATE TABLE clicks"+clickColumns+") WITH ('connector' = 'memory');"+
		"CREATE TABLE nowhere (id BIGINT, visitor BIGINT, url STRING) WITH ('connector' = 'blackhole')"))
	job, err := engine.Submit(b.Context(), "bench", insert)
	require.NoError(b, err)
	require.NoError(b, engine.Start(b.Context()))
	require.NoError(b, job.Wait(b.Context()))
}

// producePlainly writes the clicks as the client's documentation would. With a transactional id, they are one transaction.
func (c *clicks) producePlainly(b *testing.B, to *broker, e encoding, transactional bool) {
	options := []kgo.Opt{kgo.SeedBrokers(to.address()), kgo.DefaultProduceTopic("in"), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.DisableClientMetrics()}
	if transactional {
		options = append(options, kgo.TransactionalID("plain"))
	}
	client, err := kgo.NewClient(options...)
	require.NoError(b, err)
	defer client.Close()
	if transactional {
		require.NoError(b, client.BeginTransaction())
	}
	var failed atomic.Bool
	note := func(_ *kgo.Record, err error) {
		if err != nil {
			failed.Store(true)
		}
	}
	for i := range c.structs {
		r := &kgo.Record{}
		if r.Value, err = e.encode(&c.structs[i]); err != nil {
			b.Fatal(err)
		}
		if e.keyed {
			r.Key = strconv.AppendInt(nil, c.structs[i].ID, 10)
		}
		client.Produce(context.Background(), r, note)
	}
	require.NoError(b, client.Flush(b.Context()))
	if transactional {
		require.NoError(b, client.EndTransaction(b.Context(), kgo.TryCommit))
	}
	require.False(b, failed.Load())
}

func consumePlainly(b *testing.B, from *broker, e encoding) {
	client := from.client(kgo.ConsumeTopics("in"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	defer client.Close()
	var c click
	for rows := 0; rows < benchRows; {
		fetches := client.PollFetches(b.Context())
		require.NoError(b, fetches.Err())
		for r := range fetches.RecordsAll() {
			err := e.decode(r.Value, &c)
			if rows++; e.keyed && err == nil {
				c.ID, err = strconv.ParseInt(string(r.Key), 10, 64)
			}
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}

// compare reports the rows a second of two programs, and their ratio.
func compare(b *testing.B, ours, plain func()) {
	var took [2]time.Duration
	for b.Loop() {
		for i, run := range []func(){ours, plain} {
			runtime.GC()
			start := time.Now()
			run()
			took[i] += time.Since(start)
		}
	}
	rows := float64(b.N) * benchRows
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(rows/took[0].Seconds(), "rows/s")
	b.ReportMetric(rows/took[1].Seconds(), "plain-rows/s")
	b.ReportMetric(took[1].Seconds()/took[0].Seconds(), "ratio")
}

var encodingNames = []string{"json", "avro", "raw", "upsert-json"}

func BenchmarkSource(b *testing.B) {
	c := newClicks(b)
	for _, name := range encodingNames {
		b.Run(name, func(b *testing.B) {
			e, from := encodings()[name], newBroker(b, benchPartitions)
			c.producePlainly(b, from, e, false)
			compare(b,
				func() { c.runJob(b, e.table(from), "INSERT INTO nowhere ("+e.columns+") SELECT * FROM t") },
				func() { consumePlainly(b, from, e) })
		})
	}
}

func BenchmarkSink(b *testing.B) {
	c := newClicks(b)
	for _, name := range encodingNames {
		b.Run(name, func(b *testing.B) {
			e, to := encodings()[name], newBroker(b, benchPartitions, kfake.BlackholeProduce())
			compare(b,
				func() { c.runJob(b, e.table(to), "INSERT INTO t SELECT "+e.columns+" FROM clicks") },
				func() { c.producePlainly(b, to, e, false) })
		})
	}
}

// BenchmarkExactlyOnceSink gives the query checkpoints on disk, which the plain program's one transaction does without.
func BenchmarkExactlyOnceSink(b *testing.B) {
	c := newClicks(b)
	for _, name := range encodingNames {
		b.Run(name, func(b *testing.B) {
			e, to := encodings()[name], newBroker(b, benchPartitions)
			compare(b,
				func() {
					c.runJob(b, e.table(to, exactlyOnce), "INSERT INTO t SELECT "+e.columns+" FROM clicks",
						freshet.Set("execution.checkpointing.dir", b.TempDir()), freshet.Set("execution.checkpointing.interval", "50 ms"))
				},
				func() { c.producePlainly(b, to, e, true) })
		})
	}
}
