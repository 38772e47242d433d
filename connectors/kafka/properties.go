package kafka

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/freshet-sql/freshet/connectors"
)

// propertyPrefix starts the options that Flink passes to Kafka's Java client.
const propertyPrefix = "properties."

// idleProperties tune the Java client in ways that change nothing about which records are read or written, or who can see them.
const idleProperties = `auto.commit.interval.ms batch.size check.crcs client.dns.lookup client.id.prefix connections.max.idle.ms
	enable.metrics.push group.instance.id heartbeat.interval.ms key.deserializer value.deserializer max.block.ms max.in.flight.requests.per.connection
	max.poll.interval.ms max.poll.records metadata.max.idle.ms metric.reporters metrics.num.samples metrics.recording.level
	metrics.sample.window.ms partition.assignment.strategy receive.buffer.bytes reconnect.backoff.max.ms reconnect.backoff.ms
	register.consumer.metrics retries retry.backoff.max.ms retry.backoff.ms send.buffer.bytes session.timeout.ms zookeeper.connect`

// refusedProperties would change those things, and cannot be honoured. Nor is any property accepted that is not known.
const refusedProperties = `interceptor.classes key.serializer value.serializer partitioner.class partitioner.ignore.keys transactional.id
	sasl.client.callback.handler.class sasl.login.callback.handler.class sasl.login.class sasl.kerberos.service.name
	security.providers ssl.cipher.suites ssl.engine.factory.class ssl.provider`

// properties reads the options with [propertyPrefix].
type properties struct{ options *connectors.Options }

func (p properties) lookup(key string) (string, bool) { return p.options.Lookup(propertyPrefix + key) }

func (p properties) text(key, fallback string) string {
	return p.options.Text(propertyPrefix+key, fallback)
}

func (p properties) choice(key string, choices ...string) string {
	return p.options.Choice(propertyPrefix+key, choices...)
}

func (p properties) flag(key string, fallback bool) bool {
	return p.options.Bool(propertyPrefix+key, fallback)
}

func (p properties) refuse(key string, reason error) { p.options.Refuse(propertyPrefix+key, reason) }

func (p properties) number(key string, fallback, least int32) int32 {
	n := p.options.Int(propertyPrefix+key, int64(fallback))
	if n < int64(least) || n > math.MaxInt32 {
		p.refuse(key, fmt.Errorf("want a number from %d to %d", least, math.MaxInt32))
		return fallback
	}
	return int32(n)
}

func (p properties) millis(key string, fallback, least int32) time.Duration {
	return time.Duration(p.number(key, fallback, least)) * time.Millisecond
}

func (p properties) passOverTheRest() {
	for key := range strings.FieldsSeq(idleProperties) {
		p.lookup(key)
	}
	for key := range strings.FieldsSeq(refusedProperties) {
		if _, given := p.lookup(key); given {
			p.refuse(key, errors.New("it cannot be honoured, and it would not be safe to ignore"))
		}
	}
}

// commonOptions returns what every client is told. Here and below, the defaults are the Java client's.
func (p properties) commonOptions() []kgo.Opt {
	const servers = "bootstrap.servers"
	seeds := splitList(p.options.Require(propertyPrefix+servers), ",")
	if text, given := p.lookup(servers); given && len(seeds) == 0 || strings.Contains(text, "@") {
		p.refuse(servers, errors.New("want host:port, with commas between several"))
	}
	for i, seed := range seeds {
		// Java allows a listener's name in front, and ignores it.
		if _, address, named := strings.Cut(seed, "://"); named {
			seeds[i] = address
		}
	}
	const refresh = 100 * time.Millisecond // how soon a new leader is looked for
	return []kgo.Opt{
		kgo.SeedBrokers(seeds...),
		kgo.ClientID(p.text("client.id", "freshet")),
		kgo.RequestTimeoutOverhead(p.millis("request.timeout.ms", 30_000, 100)),
		kgo.MetadataMaxAge(min(p.millis("metadata.max.age.ms", 300_000, 100), time.Hour)),
		kgo.MetadataMinAge(refresh),
		kgo.DisableClientMetrics(),
	}
}

func (p properties) fetchOptions() []kgo.Opt {
	return []kgo.Opt{
		kgo.Rack(p.text("client.rack", "")),
		kgo.FetchMinBytes(p.number("fetch.min.bytes", 1, 0)),
		kgo.FetchMaxBytes(p.number("fetch.max.bytes", 50<<20, 1)),
		kgo.FetchMaxPartitionBytes(p.number("max.partition.fetch.bytes", 1<<20, 1)),
		kgo.FetchMaxWait(max(p.millis("fetch.max.wait.ms", 500, 0), 10*time.Millisecond)),
	}
}

func (p properties) produceOptions(guarantee string) []kgo.Opt {
	compression := map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
		"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	}[p.choice("compression.type", "none", "gzip", "snappy", "lz4", "zstd")]
	options := []kgo.Opt{
		kgo.ProducerBatchCompression(compression),
		kgo.ProducerBatchMaxBytes(p.number("max.request.size", 1_000_012, 512)),
		kgo.ProducerLinger(p.millis("linger.ms", 5, 0)),
	}
	if p.flag("allow.auto.create.topics", true) {
		options = append(options, kgo.AllowAutoTopicCreation())
	}
	acks, idempotent := p.choice("acks", "all", "-1", "1", "0"), p.flag("enable.idempotence", true)
	switch {
	case acks == "0" && guarantee != noGuarantee, acks == "1" && guarantee == exactlyOnce:
		p.refuse("acks", fmt.Errorf("records could be lost, but 'sink.delivery-guarantee' is '%s'", guarantee))
	case !idempotent && guarantee == exactlyOnce:
		p.refuse("enable.idempotence", errors.New("transactions need it"))
	case acks == "0":
		return append(options, kgo.RequiredAcks(kgo.NoAck()), kgo.DisableIdempotentWrite())
	case acks == "1":
		return append(options, kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())
	case !idempotent:
		return append(options, kgo.DisableIdempotentWrite())
	}
	return options
}
