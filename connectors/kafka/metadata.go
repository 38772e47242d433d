package kafka

import (
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// The keys of the metadata that can be written too.
const (
	keyTopic     = "topic"
	keyHeaders   = "headers"
	keyTimestamp = "timestamp"
)

// formatPrefix starts the keys of the value format's own metadata.
const formatPrefix = "value."

// metadata is something that a METADATA column can hold.
type metadata struct {
	key      string
	t        types.Type
	writable bool
	// of takes it from a record. It is nil for the format's, which is at a position of the format's list.
	of       func(*kgo.Record, *headerPacker) vec.Value
	position int
}

func (t *table) offeredMetadata() []metadata {
	offered := []metadata{
		{key: keyTopic, t: types.String, writable: true, of: func(r *kgo.Record, _ *headerPacker) vec.Value { return vec.StringValue(r.Topic) }},
		{key: "partition", t: types.Int, of: func(r *kgo.Record, _ *headerPacker) vec.Value { return vec.IntValue(int64(r.Partition)) }},
		{key: "offset", t: types.BigInt, of: func(r *kgo.Record, _ *headerPacker) vec.Value { return vec.IntValue(r.Offset) }},
		{key: keyHeaders, t: types.Map(types.String, types.Bytes), writable: true, of: headersOf},
		{key: "leader-epoch", t: types.Int, of: leaderEpochOf},
		{key: keyTimestamp, t: types.TimestampLTZ(3), writable: true, of: timestampOf},
		{key: "timestamp-type", t: types.String, of: timestampTypeOf},
	}
	for i, field := range t.value.metadata {
		offered = append(offered, metadata{key: formatPrefix + field.Name, t: field.Type, position: i})
	}
	return offered
}

// headerPacker holds the memory in which headers become a MAP.
type headerPacker struct {
	entries []vec.Entry
	arena   vec.Arena
}

func headersOf(r *kgo.Record, p *headerPacker) vec.Value {
	p.entries = p.entries[:0]
	for _, header := range r.Headers {
		entry := vec.Entry{Key: vec.StringValue(strings.ToValidUTF8(header.Key, "\uFFFD"))}
		if header.Value != nil {
			entry.Value = vec.StringValue(vec.View(header.Value))
		}
		p.entries = append(p.entries, entry)
	}
	return vec.StringValue(p.arena.Finish(vec.AppendEntries(p.arena.Begin(), p.entries, types.String)))
}

func leaderEpochOf(r *kgo.Record, _ *headerPacker) vec.Value {
	if r.LeaderEpoch < 0 {
		return vec.Null
	}
	return vec.IntValue(int64(r.LeaderEpoch))
}

func timestampOf(r *kgo.Record, _ *headerPacker) vec.Value {
	return vec.IntValue(r.Timestamp.UnixMilli() * datetime.Millisecond)
}

func timestampTypeOf(r *kgo.Record, _ *headerPacker) vec.Value {
	return vec.StringValue([]string{"NoTimestampType", "CreateTime", "LogAppendTime"}[r.Attrs.TimestampType()+1])
}

// metadataOf returns what a METADATA column stands for.
func (t *table) metadataOf(column connectors.Column) (metadata, error) {
	offered := t.offeredMetadata()
	at := slices.IndexFunc(offered, func(m metadata) bool { return m.key == column.Metadata })
	switch {
	case at < 0:
		var keys []string
		for _, m := range offered {
			keys = append(keys, m.key)
		}
		return metadata{}, invalid("unknown metadata key %s: want one of %s%s",
			diag.Quote(column.Metadata), strings.Join(keys, ", "), diag.Suggest(column.Metadata, keys))
	case t.writing && !offered[at].writable:
		return metadata{}, invalid("the metadata '%s' cannot be written: declare the column %s VIRTUAL", column.Metadata, diag.Quote(column.Name))
	}
	return offered[at], nil
}

func (t *table) checkMetadata() error {
	for _, column := range t.Columns {
		if column.Metadata == "" {
			continue
		}
		if _, _, err := t.bindMetadata(column); err != nil {
			return err
		}
	}
	return nil
}

// conversion casts between the type of some metadata and that of its column.
type conversion func(values *vec.Vector) (*vec.Vector, error)

// bindMetadata returns a column's metadata, and its conversion in the direction in which the table is used.
func (t *table) bindMetadata(column connectors.Column) (metadata, conversion, error) {
	m, err := t.metadataOf(column)
	if err != nil {
		return m, nil, err
	}
	from, to := m.t, column.Type
	if t.writing {
		from, to = to, from
	}
	program, err := compileCast(from, to, t.Zone)
	if err != nil {
		return m, nil, invalid("the column %s cannot hold the metadata '%s': %w", diag.Quote(column.Name), m.key, err)
	}
	return m, func(values *vec.Vector) (*vec.Vector, error) {
		converted, err := program.Project([]*vec.Vector{values}, values.Len())
		if err != nil {
			return nil, diag.Errorf(diag.ErrBadValue, "the metadata column %s: %w", diag.Quote(column.Name), err)
		}
		return converted[0], nil
	}, nil
}

func compileCast(from, to changelog.Type, zone *time.Location) (*expr.Program, error) {
	input := &expr.Column{DataType: from}
	cast, err := function.Cast(input, to)
	if err != nil {
		return nil, err
	}
	return expr.Compile([]expr.Expr{cast}, []*expr.Column{input}, &expr.Env{Zone: zone})
}
