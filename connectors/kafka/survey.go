package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
)

// extent is what a partition holds.
type extent struct {
	// first is the oldest offset that is kept, and last the one after the newest.
	first, last int64
	// readable is where a reader must stop for now, which an open transaction can make less than last.
	readable int64
}

// survey is the table's partitions at one time.
type survey struct {
	topics  []string
	extents map[partitionID]extent
}

// partitions lists the partitions in order.
func (s *survey) partitions() []partitionID {
	return slices.SortedFunc(maps.Keys(s.extents), func(a, b partitionID) int {
		return cmp.Or(cmp.Compare(a.topic, b.topic), cmp.Compare(a.index, b.index))
	})
}

// survey asks every partition's leader, so it also shows that they are all there.
// A named topic that is missing is a mistake at the first start, but later it may be a broker that is starting.
func (r *reader) survey(ctx context.Context) (*survey, error) {
	s := &survey{topics: r.topics, extents: map[partitionID]extent{}}
	err := r.client.ask(ctx, "finding the partitions", func(ctx context.Context) error {
		if r.pattern != nil {
			all, err := r.client.admin.ListTopics(ctx)
			s.topics = slices.DeleteFunc(all.Names(), func(name string) bool { return !r.hasTopic(name) })
			if err != nil || len(s.topics) == 0 {
				return err
			}
		}
		return r.measure(ctx, s)
	})
	if missing, ok := errors.AsType[missingTopic](err); ok && r.pattern == nil && r.feed.Position() == "" {
		return nil, invalid("%w", missing)
	} else if ok {
		return nil, connectors.Transient(missing)
	}
	return s, err
}

type missingTopic string

func (m missingTopic) Error() string { return "the topic " + diag.Quote(string(m)) + " does not exist" }

func (r *reader) measure(ctx context.Context, s *survey) error {
	first, err := flatten(r.client.admin.ListStartOffsets(ctx, s.topics...))
	if err != nil {
		return err
	}
	var stable map[partitionID]int64
	if !r.scan.uncommitted {
		if stable, err = flatten(r.client.admin.ListCommittedOffsets(ctx, s.topics...)); err != nil {
			return err
		}
	}
	last, err := flatten(r.client.admin.ListEndOffsets(ctx, s.topics...))
	if r.scan.uncommitted {
		stable = last
	}
	for id := range first {
		s.extents[id] = extent{first: first[id], last: last[id], readable: max(stable[id], first[id])}
	}
	return err
}

func flatten(listed kadm.ListedOffsets, err error) (map[partitionID]int64, error) {
	offsets := map[partitionID]int64{}
	listed.Each(func(o kadm.ListedOffset) {
		switch id := (partitionID{o.Topic, o.Partition}); {
		case o.Err == nil:
			offsets[id] = o.Offset
		case o.Partition < 0 && errors.Is(o.Err, kerr.UnknownTopicOrPartition):
			err = missingTopic(o.Topic)
		default:
			err = fmt.Errorf("%v: %w", id, o.Err)
		}
	})
	return offsets, err
}

// locate returns the offset of a limit in each partition that has one.
func (r *reader) locate(ctx context.Context, l limit, s *survey) (offsets map[partitionID]int64, err error) {
	offsets = map[partitionID]int64{}
	switch {
	case len(s.topics) == 0:
	case l.mode == atTimestamp:
		err = r.client.ask(ctx, "finding the offsets of a timestamp", func(ctx context.Context) error {
			offsets, err = flatten(r.client.admin.ListOffsetsAfterMilli(ctx, l.millis, s.topics...))
			return err
		})
	case l.mode == atGroup:
		err = r.client.ask(ctx, "fetching the offsets of the group "+diag.Quote(r.scan.group), func(ctx context.Context) error {
			return r.fetchGroup(ctx, offsets)
		})
	case l.mode == atSpecific:
		for index, offset := range l.offsets {
			id := partitionID{s.topics[0], index}
			if _, exists := s.extents[id]; !exists {
				return nil, invalid("the specific offsets name %v, which does not exist", id)
			}
			offsets[id] = offset
		}
	default:
		for id, e := range s.extents {
			offsets[id] = map[string]int64{atEarliest: e.first, atLatest: e.readable, unbounded: endless}[l.mode]
		}
	}
	return offsets, err
}

func (r *reader) fetchGroup(ctx context.Context, offsets map[partitionID]int64) error {
	committed, err := r.client.admin.FetchOffsets(ctx, r.scan.group)
	if errors.Is(err, kerr.GroupIDNotFound) {
		return nil
	}
	committed.Each(func(o kadm.OffsetResponse) {
		if o.At >= 0 {
			offsets[partitionID{o.Topic, o.Partition}] = o.At
		}
	})
	return cmp.Or(err, committed.Error())
}

// firstCursors places a source that has no position yet.
func (r *reader) firstCursors(ctx context.Context, s *survey) (cursors []cursor, _ error) {
	starts, err := r.locate(ctx, r.scan.start, s)
	if err != nil {
		return nil, err
	}
	ends, err := r.locate(ctx, r.scan.end, s)
	if err != nil {
		return nil, err
	}
	var committed map[partitionID]int64
	if r.scan.start.mode == atSpecific && r.scan.group != "" {
		if committed, err = r.locate(ctx, limit{mode: atGroup}, s); err != nil {
			return nil, err
		}
	}
	for _, id := range s.partitions() {
		next, known := starts[id]
		if !known {
			next, known = committed[id]
		}
		switch {
		case known:
		case r.scan.start.mode != atGroup || r.scan.reset == resetEarliest:
			next = s.extents[id].first
		case r.scan.reset == resetLatest:
			next = s.extents[id].readable
		default:
			return nil, invalid("the group %s has no offset for %v: set 'scan.startup.mode', or 'properties.auto.offset.reset' to 'earliest' or 'latest'",
				diag.Quote(r.scan.group), id)
		}
		cursors = append(cursors, cursor{id, next, ends[id]})
	}
	return cursors, nil
}

// keepInRange refuses a cursor whose records are gone, unless the table says where to go on.
func (r *reader) keepInRange(c *cursor, e extent) error {
	if c.next >= e.first && c.next <= e.last {
		return nil
	}
	if r.scan.reset == resetNever {
		return fmt.Errorf("%v: cannot read from offset %d, because the log now runs from %d to %d; "+
			"to go on without the missing records, set 'properties.auto.offset.reset' to 'earliest' or 'latest'", c.partitionID, c.next, e.first, e.last)
	}
	from := c.next
	if c.next = e.first; r.scan.reset == resetLatest {
		c.next = e.readable
	}
	r.Logger.Warn("a Kafka offset is out of range, and has been reset", "topic", c.topic, "partition", c.index, "from", from, "to", c.next)
	return nil
}
