package kafka

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/format/option"
	"github.com/freshet-sql/freshet/internal/vec"
)

// The values of 'sink.delivery-guarantee'.
const (
	atLeastOnce = "at-least-once"
	exactlyOnce = "exactly-once"
	noGuarantee = "none"
)

// deliveryOptions say how a sink writes.
type deliveryOptions struct {
	guarantee string
	// fixed sends every record to the first partition.
	fixed     bool
	producing []kgo.Opt
	// patience is how long records may wait for a broker before that is reported.
	patience   time.Duration
	bufferSize int64

	idPrefix, progressTopic string
	transactionTimeout      time.Duration
	maxTransactionSize      int64
}

func readDeliveryOptions(options *connectors.Options, upsert bool) deliveryOptions {
	option.Accept(options, "sink.parallelism", "sink.transaction-naming-strategy")
	if upsert {
		option.Accept(options, "sink.buffer-flush.max-rows", "sink.buffer-flush.interval")
	}
	p := properties{options}
	d := deliveryOptions{
		guarantee:          options.Choice("sink.semantic", atLeastOnce, exactlyOnce, noGuarantee), // its older name
		fixed:              !upsert && options.Choice("sink.partitioner", "default", "fixed", "round-robin") == "fixed",
		patience:           p.millis("delivery.timeout.ms", 120_000, 1),
		bufferSize:         int64(p.number("buffer.memory", 32<<20, 1)),
		idPrefix:           options.Text("sink.transactional-id-prefix", ""),
		transactionTimeout: p.millis("transaction.timeout.ms", 60_000, 1),
		maxTransactionSize: options.Size("sink.max-transaction-size", 1<<30),
	}
	if _, given := options.Lookup("sink.delivery-guarantee"); given {
		d.guarantee = options.Choice("sink.delivery-guarantee", atLeastOnce, exactlyOnce, noGuarantee)
	}
	d.producing = p.produceOptions(d.guarantee)
	d.progressTopic = options.Text("sink.progress-topic", d.idPrefix+"-progress")
	return d
}

type sink struct{ *table }

func newSink(t *table) (connectors.Sink, error) {
	named := slices.ContainsFunc(t.Columns, func(c connectors.Column) bool { return c.Metadata == keyTopic })
	switch d := &t.delivery; {
	case t.Overwrite:
		return nil, invalid("a Kafka table cannot be overwritten")
	case len(t.topics) != 1 && !named:
		return nil, invalid("to write to a table of several topics, give it a column with METADATA FROM 'topic'")
	case d.guarantee != exactlyOnce:
		return sink{t}, t.checkMetadata()
	case d.idPrefix == "":
		return nil, invalid("exactly-once delivery needs 'sink.transactional-id-prefix'")
	case !topicName.MatchString(d.progressTopic) || t.hasTopic(d.progressTopic):
		return nil, invalid("set 'sink.progress-topic' to a topic that is not one of the table's: %w", errTopicName)
	}
	return transactionalSink{sink{t}}, t.checkMetadata()
}

func (s sink) Mode() changelog.Mode { return s.mode() }

func (s sink) Open(ctx context.Context) (connectors.Writer, error) {
	encoder, err := newEncoder(ctx, s.table)
	if err != nil {
		return nil, err
	}
	producer, err := newProducer(s.table)
	if err != nil {
		return nil, err
	}
	if err := producer.ask(ctx, "connecting", producer.Ping); err != nil {
		producer.Close()
		return nil, err
	}
	return &writer{ctx: ctx, encoder: encoder, producer: producer}, nil
}

// writer sends records as they come. The client keeps each until a broker has it, however long that takes,
// so a call that runs out of patience has lost nothing and can be made again.
type writer struct {
	ctx      context.Context
	encoder  *encoder
	producer *producer
	arena    vec.Arena
	records  []kgo.Record // of the batch in hand, which is sent whole or not at all
}

func (w *writer) Write(b connectors.Batch) error {
	if err := w.producer.makeRoom(w.ctx); err != nil {
		return err
	}
	records := w.records[:0]
	err := w.encoder.encode(b, func(r *kgo.Record) {
		records = append(records, kgo.Record{Topic: r.Topic, Timestamp: r.Timestamp, Key: w.keep(r.Key), Value: w.keep(r.Value)})
		if len(r.Headers) > 0 {
			records[len(records)-1].Headers = slices.Clone(r.Headers)
		}
	})
	if w.records = records; err == nil {
		w.producer.send(records, time.Now())
	}
	return err
}

func (w *writer) keep(message []byte) []byte {
	if message == nil {
		return nil
	}
	return presentBytes(w.arena.Copy(message))
}

func (w *writer) Flush() error { return w.producer.flush(w.ctx) }

func (w *writer) Commit() error { return w.Flush() }

func (w *writer) Close() error {
	w.producer.Close()
	return nil
}
