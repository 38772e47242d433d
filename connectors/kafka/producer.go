package kafka

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

const (
	// mostSlabs bounds the memory of records so small that 'buffer.memory' would not.
	mostSlabs = 64
	// unknownTopicTries gives a topic that is created on first use some time to appear.
	unknownTopicTries = 10
)

type slab [vec.BatchSize]kgo.Record

// producer is a client that sends records. It does its own waiting for room, so that the wait can be limited.
type producer struct {
	*client
	delivery *deliveryOptions
	// refusal is the first error of a record. The client retries all that may pass, so it is final.
	refusal atomic.Pointer[error]

	// A record is large and full of pointers, so its memory is used again once a flush has shown that the client is done with it.
	lent  []*slab
	spare sync.Pool
	free  []kgo.Record // the rest of the last slab
	held  int64        // the bytes that the lent slabs refer to
}

func newProducer(t *table, more ...kgo.Opt) (*producer, error) {
	options := slices.Concat(t.delivery.producing, more, []kgo.Opt{kgo.MaxBufferedRecords(math.MaxInt32), kgo.UnknownTopicRetries(unknownTopicTries)})
	options = append(options, kgo.RecordPartitioner(partitioner{&t.delivery}))
	client, err := t.cluster.newClient(options...)
	return &producer{client: client, delivery: &t.delivery}, err
}

// partitioner places records as Kafka's Java client does: by the murmur2 hash of their key, if they have one.
type partitioner struct{ *deliveryOptions }

func (p partitioner) ForTopic(topic string) kgo.TopicPartitioner {
	const stickyBytes = 64 << 10
	if p.fixed || p.guarantee == exactlyOnce && topic == p.progressTopic {
		return kgo.ManualPartitioner().ForTopic(topic) // no record names one, so it is the first
	}
	return kgo.UniformBytesPartitioner(stickyBytes, true, true, nil).ForTopic(topic)
}

// send hands copies of records to the client without waiting. Those with no timestamp get now.
func (p *producer) send(records []kgo.Record, now time.Time) {
	note := p.note
	for i := range records {
		r := p.newRecord()
		if *r = records[i]; r.Timestamp.IsZero() {
			r.Timestamp = now
		}
		p.held += int64(len(r.Key) + len(r.Value))
		for _, header := range r.Headers {
			p.held += int64(len(header.Key) + len(header.Value))
		}
		p.Produce(context.Background(), r, note)
	}
}

func (p *producer) newRecord() *kgo.Record {
	if len(p.free) == 0 {
		s, reused := p.spare.Get().(*slab)
		if !reused {
			s = new(slab)
		}
		p.lent, p.free = append(p.lent, s), s[:]
	}
	r := &p.free[0]
	p.free = p.free[1:]
	return r
}

func (p *producer) note(r *kgo.Record, err error) {
	if err == nil || p.refusal.Load() != nil {
		return
	}
	refusal := fmt.Errorf("writing to the topic %s: %w", diag.Quote(r.Topic), err)
	switch {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		refusal = invalid("%w", missingTopic(r.Topic))
	case errors.Is(err, kerr.MessageTooLarge):
		refusal = diag.Errorf(diag.ErrLimit, "a record of %d bytes, or its batch, is too large for 'properties.max.request.size' or for "+
			"the max.message.bytes of the topic %s", len(r.Key)+len(r.Value), diag.Quote(r.Topic))
	}
	p.refusal.Store(&refusal)
}

func (p *producer) refused() error {
	if refusal := p.refusal.Load(); refusal != nil {
		return *refusal
	}
	return nil
}

func (p *producer) makeRoom(ctx context.Context) error {
	if p.held < p.delivery.bufferSize && len(p.lent) < mostSlabs {
		return p.refused()
	}
	return p.flush(ctx)
}

func (p *producer) flush(ctx context.Context) error {
	err := p.within(ctx, p.delivery.patience, "delivery.timeout.ms", "writing records", p.Flush)
	if refusal := p.refused(); refusal != nil {
		return refusal
	}
	if err == nil {
		for _, s := range p.lent {
			p.spare.Put(s)
		}
		p.lent, p.free, p.held = nil, nil, 0
	}
	return err
}
