package kafka_test

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/goleak"

	"github.com/freshet-sql/freshet"
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/connectors/kafka"
	ft "github.com/freshet-sql/freshet/internal/format/formattest"
	"github.com/freshet-sql/freshet/internal/types"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// broker is a kfake broker on a loopback port, which it keeps while it is away.
type broker struct {
	*kfake.Cluster
	t    testing.TB
	door *door
}

// newBroker starts a broker with the topics "in" and "out".
func newBroker(t testing.TB, partitions int32, options ...kfake.Opt) *broker {
	t.Helper()
	b := &broker{t: t, door: &door{}}
	listen := func(network, address string) (_ net.Listener, err error) {
		b.door.Listener, err = net.Listen(network, address)
		return b.door, err
	}
	var err error
	b.Cluster, err = kfake.NewCluster(append(options, kfake.NumBrokers(1), kfake.SeedTopics(partitions, "in", "out"), kfake.ListenFn(listen))...)
	require.NoError(t, err)
	t.Cleanup(b.Close)
	return b
}

// door is a listener that can hang up on everyone.
type door struct {
	net.Listener
	mutex sync.Mutex
	shut  bool
	conns []net.Conn
}

func (d *door) Accept() (net.Conn, error) {
	conn, err := d.Listener.Accept()
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if err == nil && d.shut {
		_ = conn.Close()
	} else if err == nil {
		d.conns = append(d.conns, conn)
	}
	return conn, err
}

// setAway drops every connection, and while away is true, each new one too.
func (b *broker) setAway(away bool) {
	b.door.mutex.Lock()
	defer b.door.mutex.Unlock()
	for _, conn := range b.door.conns {
		_ = conn.Close()
	}
	b.door.shut, b.door.conns = away, nil
}

func (b *broker) address() string { return b.ListenAddrs()[0] }

func (b *broker) client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append([]kgo.Opt{kgo.SeedBrokers(b.address()), kgo.DisableClientMetrics(), kgo.RecordPartitioner(kgo.ManualPartitioner())}, options...)...)
	require.NoError(b.t, err)
	b.t.Cleanup(client.Close)
	return client
}

func (b *broker) send(records ...*kgo.Record) {
	b.t.Helper()
	client := b.client()
	defer client.Close()
	require.NoError(b.t, client.ProduceSync(b.t.Context(), records...).FirstErr())
}

// values returns records for a partition of the topic "in".
func values(partition int32, texts ...string) (records []*kgo.Record) {
	for _, text := range texts {
		records = append(records, &kgo.Record{Topic: "in", Partition: partition, Value: []byte(text)})
	}
	return records
}

// committed returns all that a reader of committed records finds in the topic "out", a partition at a time.
func (b *broker) committed() (records []*kgo.Record) {
	b.t.Helper()
	const topic = "out"
	client := b.client(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	defer client.Close()
	ends, err := kadm.NewClient(client).ListCommittedOffsets(b.t.Context(), topic)
	require.NoError(b.t, err)
	maps.DeleteFunc(ends[topic], func(_ int32, end kadm.ListedOffset) bool { return end.Offset == 0 })
	for len(ends[topic]) > 0 {
		fetches := client.PollFetches(b.t.Context())
		require.NoError(b.t, fetches.Err())
		for r := range fetches.RecordsAll() {
			if !r.Attrs.IsControl() {
				records = append(records, r)
			}
			if r.Offset+1 >= ends[topic][r.Partition].Offset {
				delete(ends[topic], r.Partition)
			}
		}
	}
	slices.SortStableFunc(records, func(a, b *kgo.Record) int { return int(a.Partition - b.Partition) })
	return records
}

// shown returns the committed records of the topic "out" as key=value, with nil for what is absent.
func (b *broker) shown() (lines []string) {
	text := func(part []byte) string {
		if part == nil {
			return "nil"
		}
		return string(part)
	}
	for _, r := range b.committed() {
		lines = append(lines, strings.TrimPrefix(text(r.Key)+"=", "nil=")+text(r.Value))
	}
	return lines
}

// pairs are options as alternating keys and values. A later one replaces an earlier, and "-" removes it.
type pairs = []string

// options are those of a table in CSV that reads all of the topic "in", with some changes.
func (b *broker) options(changes ...string) map[string]string {
	options := map[string]string{}
	all := append(pairs{
		"topic", "in", "format", "csv", "scan.startup.mode", "earliest-offset", "scan.bounded.mode", "latest-offset",
		"properties.bootstrap.servers", b.address(), "properties.fetch.max.wait.ms", "20",
	}, changes...)
	for pair := range slices.Chunk(all, 2) {
		if options[pair[0]] = pair[1]; pair[1] == "-" {
			delete(options, pair[0])
		}
	}
	return options
}

var (
	upserts = pairs{"connector", "upsert-kafka", "scan.startup.mode", "-", "format", "-", "key.format", "csv", "value.format", "csv"}
	endless = pairs{"scan.bounded.mode", "-"}
	toOut   = pairs{"topic", "out"}
)

// table returns a CREATE TABLE statement with the broker's options.
func (b *broker) table(nameAndColumns string, changes ...pairs) string {
	var with []string
	for key, value := range b.options(append(pairs{"connector", "kafka"}, slices.Concat(changes...)...)...) {
		with = append(with, fmt.Sprintf("'%s' = '%s'", key, strings.ReplaceAll(value, "'", "''")))
	}
	return fmt.Sprintf("CREATE TABLE %s WITH (%s);\n", nameAndColumns, strings.Join(with, ", "))
}

func open(t testing.TB, script string, options ...freshet.Option) *freshet.Engine {
	t.Helper()
	engine, err := freshet.Open(append([]freshet.Option{
		freshet.WithLogger(nil), freshet.Set("table.local-time-zone", "UTC"), freshet.WithConnectors(kafka.Connector(), kafka.UpsertConnector()),
	}, options...)...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, engine.Close()) })
	require.NoError(t, engine.Exec(t.Context(), script))
	return engine
}

// try reads a query to its end, as lines such as "+I [a 1]".
func try(t *testing.T, engine *freshet.Engine, sql string) (lines []string, _ error) {
	result, err := freshet.Query[changelog.Row](t.Context(), engine, sql)
	if err != nil {
		return nil, err
	}
	for change, err := range result.Changes() {
		if err != nil {
			return lines, err
		}
		lines = append(lines, fmt.Sprint(change.Kind, " ", change.Row))
	}
	return lines, nil
}

func query(t *testing.T, script, sql string) []string {
	t.Helper()
	lines, err := try(t, open(t, script), sql)
	require.NoError(t, err)
	return lines
}

// words declares a table of one text column.
func (b *broker) words(changes ...pairs) connectors.Table {
	return ft.Table(ft.Fields("word", types.String), b.options(slices.Concat(changes...)...))
}

func (b *broker) source(changes ...pairs) connectors.Source {
	b.t.Helper()
	table := b.words(changes...)
	source, err := kafka.Connector().NewSource(table)
	require.NoError(b.t, err)
	require.NoError(b.t, table.Options.Err())
	return source
}

// persist makes a call again for as long as its failure may pass, as the engine does.
func persist(call func() error) error {
	for {
		if err := call(); !errors.Is(err, connectors.ErrTransient) {
			return err
		}
	}
}
