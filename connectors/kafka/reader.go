package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/freshet-sql/freshet/connectors"
)

// reader is one call of [source.Read].
type reader struct {
	*source
	client   *client
	feed     connectors.Feed
	decoders decoders

	partitions []*partition // by number
	byID       map[partitionID]*partition
	// open counts the partitions that are being read, and behind those that are still in their backlog.
	open, behind int
	discovered   time.Time
	position     []byte
}

type partition struct {
	cursor
	number int
	// backlogEnd is the offset at which it has caught up.
	backlogEnd   int64
	open, behind bool
}

func (r *reader) start(ctx context.Context) error {
	s, err := r.survey(ctx)
	if err != nil {
		return err
	}
	var cursors []cursor
	if position := r.feed.Position(); position == "" {
		cursors, err = r.firstCursors(ctx, s)
	} else {
		cursors, err = parsePosition(position)
	}
	if err != nil {
		return err
	}
	for _, c := range cursors {
		if err := r.resume(&c, s); err != nil {
			return err
		}
		r.add(c)
	}
	r.addNew(s)
	r.assign(r.partitions, s)
	for _, p := range r.partitions {
		if p.backlogEnd = min(s.extents[p.partitionID].readable, p.end); p.open && p.next < p.backlogEnd {
			p.behind = true
			r.behind++
		}
	}
	// A first position pins a start such as 'latest-offset'. To repeat one would make a retry look like progress.
	if r.spellPosition() != r.feed.Position() {
		if err := r.emit(); err != nil {
			return err
		}
	}
	if r.behind == 0 {
		r.feed.CaughtUp()
	}
	return nil
}

// resume fits a cursor to the table and its partition as they are now.
func (r *reader) resume(c *cursor, s *survey) error {
	e, exists := s.extents[c.partitionID]
	switch {
	case !r.Bounded():
		c.end = endless
	case c.end == endless: // the table has become bounded since the checkpoint
		return invalid("'scan.bounded.mode' cannot be set for a job that has started without it")
	}
	if !exists && r.hasTopic(c.topic) {
		r.Logger.Warn("a Kafka partition no longer exists", "topic", c.topic, "partition", c.index, "offset", c.next)
	}
	if !exists || c.next >= c.end {
		return nil
	}
	return r.keepInRange(c, e)
}

func (r *reader) add(c cursor) {
	p := &partition{cursor: c, number: len(r.partitions)}
	r.partitions, r.byID[c.partitionID] = append(r.partitions, p), p
}

// addNew adds the partitions that have appeared since the first start, all of whose records are new.
func (r *reader) addNew(s *survey) {
	r.discovered = time.Now()
	for _, id := range s.partitions() {
		if r.byID[id] == nil && !r.Bounded() {
			r.add(cursor{id, s.extents[id].first, endless})
		}
	}
}

// assign starts to read those of some partitions that exist and have not ended.
func (r *reader) assign(partitions []*partition, s *survey) {
	offsets := map[string]map[int32]kgo.Offset{}
	for _, p := range partitions {
		r.feed.Partition(p.number)
	}
	for _, p := range partitions {
		if _, exists := s.extents[p.partitionID]; !exists || p.next >= p.end {
			r.feed.EndPartition(p.number)
			continue
		}
		if offsets[p.topic] == nil {
			offsets[p.topic] = map[int32]kgo.Offset{}
		}
		offsets[p.topic][p.index], p.open = kgo.NewOffset().At(p.next), true
		r.open++
	}
	r.client.AddConsumePartitions(offsets)
}

// readAWhile reads until it is time to check on the brokers, which the client would wait for in silence.
func (r *reader) readAWhile(ctx context.Context) error {
	interval := r.client.patience / 2
	if r.scan.discovery > 0 {
		interval = min(interval, r.scan.discovery)
	}
	while, cancel := context.WithTimeout(ctx, interval)
	defer cancel()
	for while.Err() == nil {
		if err := r.take(r.client.PollFetches(while)); err != nil || r.open == 0 && r.Bounded() {
			return err
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	s, err := r.survey(ctx)
	if err != nil {
		return err
	}
	return r.review(s)
}

// review takes account of partitions that have come or gone.
func (r *reader) review(s *survey) error {
	for _, p := range r.partitions {
		if _, exists := s.extents[p.partitionID]; p.open && !exists {
			r.Logger.Warn("a Kafka partition no longer exists", "topic", p.topic, "partition", p.index, "offset", p.next)
			r.finish(p)
		} else if exists && !p.open && !r.Bounded() {
			return connectors.Transient(fmt.Errorf("%v has come back", p.partitionID))
		}
	}
	if known := len(r.partitions); r.scan.discovery > 0 && time.Since(r.discovered) >= r.scan.discovery {
		if r.addNew(s); len(r.partitions) > known {
			r.assign(r.partitions[known:], s)
			r.client.ForceMetadataRefresh()
		}
	}
	// Even a position that has not moved shows the engine that an earlier failure is over.
	return r.emit()
}

// take emits what was fetched.
func (r *reader) take(fetches kgo.Fetches) (fault error) {
	var runs []run
	fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
		id := partitionID{fetched.Topic, fetched.Partition}
		if p := r.byID[id]; p != nil && p.open && len(fetched.Records) > 0 {
			runs = append(runs, run{p, fetched.Records})
		}
		if fault == nil {
			fault = r.fetchFault(id, fetched.Err)
		}
	})
	for c := range r.decoders.inOrder(cut(runs)) {
		if err := r.emitChunk(c); err != nil {
			return err
		}
	}
	return fault
}

func (r *reader) fetchFault(id partitionID, err error) error {
	p := r.byID[id]
	switch {
	case err == nil, p != nil && !p.open:
		return nil
	case id.topic == "" && (errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)):
		return nil // the poll's time is up
	case errors.Is(err, kerr.OffsetOutOfRange):
		// The next start finds what the log holds now, and either refuses to go on or resets the offset.
		return connectors.Transient(fmt.Errorf("%v: %w", id, err))
	}
	return classify(fmt.Errorf("%v: %w", id, err))
}

func (r *reader) emitChunk(c chunk) error {
	p := c.partition
	if c.batch == nil || !p.open {
		return c.fault
	}
	for _, reason := range c.rejects {
		r.feed.Reject(reason)
	}
	p.next = c.next
	r.feed.Partition(p.number)
	if err := r.emit(*c.batch); err != nil {
		return err
	}
	if p.next >= p.end {
		r.finish(p)
	} else if p.next >= p.backlogEnd {
		r.catchUp(p)
	}
	return c.fault
}

func (r *reader) emit(batches ...connectors.Batch) error {
	return r.feed.EmitAt(r.spellPosition(), batches...)
}

func (r *reader) spellPosition() string {
	r.position = append(r.position[:0], positionMark...)
	for _, p := range r.partitions {
		r.position = p.appendTo(r.position)
	}
	return string(r.position)
}

func (r *reader) finish(p *partition) {
	p.open = false
	r.open--
	r.client.PauseFetchPartitions(map[string][]int32{p.topic: {p.index}})
	r.feed.EndPartition(p.number)
	r.catchUp(p)
}

func (r *reader) catchUp(p *partition) {
	if !p.behind {
		return
	}
	p.behind = false
	if r.behind--; r.behind == 0 {
		r.feed.CaughtUp()
	}
}
