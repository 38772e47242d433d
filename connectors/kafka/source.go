package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/vec"
)

type source struct {
	*table
	*committer
}

func newSource(t *table) (connectors.Source, error) {
	for _, l := range []struct{ key, mode string }{{"scan.startup.mode", t.scan.start.mode}, {"scan.bounded.mode", t.scan.end.mode}} {
		switch {
		case l.mode == atGroup && t.scan.group == "":
			return nil, invalid("'%s' is '%s', which needs 'properties.group.id'; or choose another mode", l.key, l.mode)
		case l.mode == atSpecific && len(t.topics) != 1:
			return nil, invalid("'%s' is '%s', which needs a single 'topic'", l.key, l.mode)
		}
	}
	return &source{table: t, committer: newCommitter(t)}, t.checkMetadata()
}

func (s *source) Mode() changelog.Mode { return s.mode() }

func (s *source) Bounded() bool { return s.scan.end.mode != unbounded }

func (*source) Backlog() connectors.Backlog { return connectors.History }

// Read assigns partitions to itself, rather than joining the group, since checkpoints say where each is read from.
func (s *source) Read(ctx context.Context, columns []int, feed connectors.Feed) error {
	decoder, err := newDecoder(ctx, s.table, columns, feed.Reject)
	if err != nil {
		return err
	}
	// A partition's last offset may be a transaction's marker, so those must be seen to know that it has been reached.
	client, err := s.cluster.newClient(slices.Concat(s.scan.fetching, []kgo.Opt{
		kgo.FetchIsolationLevel(s.scan.isolation()), kgo.KeepControlRecords(), kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{}),
	})...)
	if err != nil {
		return err
	}
	defer client.Close()
	defer s.commitThrough(ctx, client)()
	r := &reader{source: s, client: client, feed: feed, decoder: decoder, byID: map[partitionID]*partition{}}
	if err := r.start(ctx); err != nil {
		return err
	}
	for r.open > 0 || !s.Bounded() {
		if err := r.readAWhile(ctx); err != nil {
			return err
		}
	}
	return nil
}

// reader is one call of [source.Read].
type reader struct {
	*source
	client  *client
	feed    connectors.Feed
	decoder *decoder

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
	// From here on, a start such as 'latest-offset' stays where it is now.
	if err := r.emit(); err != nil {
		return err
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
	if r.scan.discovery == 0 || time.Since(r.discovered) < r.scan.discovery {
		return nil
	}
	known := len(r.partitions)
	if r.addNew(s); len(r.partitions) == known {
		return nil
	}
	r.assign(r.partitions[known:], s)
	r.client.ForceMetadataRefresh()
	return r.emit()
}

// run is records of one partition that have yet to be emitted.
type run struct {
	*partition
	records []*kgo.Record
}

// take emits what was fetched. Partitions take turns, so that their watermarks move together.
func (r *reader) take(fetches kgo.Fetches) (fault error) {
	var runs []run
	fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
		id := partitionID{fetched.Topic, fetched.Partition}
		if p := r.byID[id]; p != nil && len(fetched.Records) > 0 {
			runs = append(runs, run{p, fetched.Records})
		}
		if fault == nil {
			fault = r.fetchFault(id, fetched.Err)
		}
	})
	for len(runs) > 0 {
		for i := range runs {
			if err := r.emitSome(&runs[i]); err != nil {
				return err
			}
		}
		runs = slices.DeleteFunc(runs, func(rest run) bool { return len(rest.records) == 0 })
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

// emitSome emits the first batch of a run. After a bad record, the position is that of the record.
func (r *reader) emitSome(from *run) error {
	p, records := from.partition, from.records[:min(len(from.records), vec.BatchSize)]
	if from.records = from.records[len(records):]; !p.open {
		return nil
	}
	next := min(records[len(records)-1].Offset+1, p.end)
	for len(records) > 0 && records[len(records)-1].Offset >= p.end {
		records = records[:len(records)-1]
	}
	batch, done, fault := r.decoder.decode(records)
	if fault != nil {
		if next = records[done].Offset; done == 0 {
			return fault
		}
	}
	p.next = next
	r.feed.Partition(p.number)
	if err := r.emit(batch); err != nil {
		return err
	}
	if p.next >= p.end {
		r.finish(p)
	} else if p.next >= p.backlogEnd {
		r.catchUp(p)
	}
	return fault
}

func (r *reader) emit(batches ...connectors.Batch) error {
	r.position = append(r.position[:0], positionMark...)
	for _, p := range r.partitions {
		r.position = p.appendTo(r.position)
	}
	return r.feed.EmitAt(string(r.position), batches...)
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
