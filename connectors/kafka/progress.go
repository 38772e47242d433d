package kafka

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/freshet-sql/freshet/internal/diag"
)

// progress is the number of the last transaction that an ID has published. It is the value of the last
// committed record with that key in the first partition of a compacted topic.
type progress struct {
	*table
	id string
}

const (
	// nothingPublished is below the number of any transaction.
	nothingPublished = math.MinInt64
	cleanupPolicy    = "cleanup.policy"
)

func (p progress) record(number int64) kgo.Record {
	return kgo.Record{Topic: p.delivery.progressTopic, Key: []byte(p.id), Value: strconv.AppendInt(nil, number, 10)}
}

// read returns the number. No one else may be publishing with the ID.
func (p progress) read(ctx context.Context) (number int64, _ error) {
	topic := p.delivery.progressTopic
	c, err := p.cluster.newClient(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0), kgo.UnknownTopicRetries(unknownTopicTries),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(100*time.Millisecond), kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{}))
	if err != nil {
		return 0, err
	}
	defer c.Close()
	err = c.ask(ctx, "using the progress topic "+diag.Quote(topic), func(ctx context.Context) error {
		if err := p.provideTopic(ctx, c); err != nil {
			return err
		}
		// A reader gets to this record only once every transaction before it has been decided.
		probe := &kgo.Record{Topic: topic, Key: []byte("probe"), Value: []byte{}}
		sent := make(chan error, 1)
		c.Produce(ctx, probe, func(_ *kgo.Record, err error) { sent <- err })
		select {
		case err = <-sent:
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err == nil {
			number, err = p.readUpTo(ctx, c, probe.Offset)
		}
		return err
	})
	return number, err
}

func (p progress) readUpTo(ctx context.Context, c *client, probe int64) (int64, error) {
	c.AddConsumePartitions(map[string]map[int32]kgo.Offset{p.delivery.progressTopic: {0: kgo.NewOffset().AtStart()}})
	var last *kgo.Record
	for reached := false; !reached; {
		fetches := c.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return 0, err
		}
		for r := range fetches.RecordsAll() {
			if reached = r.Offset >= probe; string(r.Key) == p.id {
				last = r
			}
		}
	}
	if last == nil {
		return nothingPublished, nil
	}
	number, err := strconv.ParseInt(string(last.Value), 10, 64)
	if err != nil {
		return 0, diag.Errorf(diag.ErrCorrupt, "offset %d holds %s where the number of a transaction belongs", last.Offset, diag.Quote(string(last.Value)))
	}
	return number, nil
}

// provideTopic creates the topic if it is missing, and refuses one whose records would expire.
func (p progress) provideTopic(ctx context.Context, c *client) error {
	const brokersChoice = -1
	topic := p.delivery.progressTopic
	described, err := c.admin.DescribeTopicConfigs(ctx, topic)
	if err != nil {
		return err
	}
	configs, err := described.On(topic, nil)
	if err = cmp.Or(err, configs.Err); errors.Is(err, kerr.UnknownTopicOrPartition) {
		// Only closed segments are compacted, so small ones keep the topic quick to read.
		_, err = c.admin.CreateTopic(ctx, 1, brokersChoice, map[string]*string{cleanupPolicy: new("compact"), "segment.bytes": new("4194304")}, topic)
		if errors.Is(err, kerr.TopicAlreadyExists) {
			return nil
		}
	}
	for _, config := range configs.Configs {
		if config.Key == cleanupPolicy && config.MaybeValue() != "compact" {
			return invalid("its %s is %s, by which the sink could forget what it has published: make that \"compact\"", cleanupPolicy, diag.Quote(config.MaybeValue()))
		}
	}
	return err
}
