package kafka

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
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
	decoders, err := newDecoders(ctx, s.table, columns)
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
	r := &reader{source: s, client: client, feed: feed, decoders: decoders, byID: map[partitionID]*partition{}}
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
