package kafka

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/datetime"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

// encoder makes a record of each change.
type encoder struct {
	*table
	keys, values connectors.MessageEncoder
	metadata     []metadataColumn
	lastTopic    string // which is known to be the table's
}

type metadataColumn struct {
	position int
	key      string
	convert  conversion
	values   *vec.Vector // of the batch in hand
}

func newEncoder(ctx context.Context, t *table) (*encoder, error) {
	e := &encoder{table: t, values: t.value.codec.NewEncoder(ctx)}
	if t.key.codec != nil {
		e.keys = t.key.codec.NewEncoder(ctx)
	}
	for i, column := range t.Columns {
		if column.Metadata == "" {
			continue
		}
		m, convert, err := t.bindMetadata(column)
		if err != nil {
			return nil, err
		}
		e.metadata = append(e.metadata, metadataColumn{position: i, key: m.key, convert: convert})
	}
	return e, nil
}

// encode gives each record to use, for the length of that call.
func (e *encoder) encode(b connectors.Batch, use func(*kgo.Record)) (err error) {
	for i := range e.metadata {
		m := &e.metadata[i]
		if m.values, err = m.convert(vec.Handle(b).Batch().Columns[m.position]); err != nil {
			return err
		}
	}
	keys, values := e.key.project(b), e.value.project(b)
	// A key is the same whatever happens to its row.
	vec.Handle(keys).Batch().Kinds = nil
	var r kgo.Record
	for row := range b.Len() {
		if err := e.describe(&r, row); err != nil {
			return err
		}
		if e.keys != nil {
			if r.Key, err = e.keys.Encode(keys, row); err != nil {
				return fmt.Errorf("in a key: %w", err)
			}
		}
		if r.Value = nil; !e.upsert || !b.Kind(row).Retracts() {
			if r.Value, err = e.values.Encode(values, row); err != nil {
				return fmt.Errorf("in a value: %w", err)
			}
		}
		use(&r)
	}
	return nil
}

func (p *part) project(b connectors.Batch) connectors.Batch {
	return connectors.Batch(vec.NewHandle(vec.Handle(b).Batch().Project(p.columns), p.fields))
}

// describe sets a record's topic, timestamp and headers.
func (e *encoder) describe(r *kgo.Record, row int) error {
	r.Topic, r.Timestamp, r.Headers = "", time.Time{}, r.Headers[:0]
	if len(e.topics) == 1 {
		r.Topic = e.topics[0]
	}
	for i := range e.metadata {
		if value := e.metadata[i].values.Get(row); !value.IsNull() {
			if err := setMetadata(r, e.metadata[i].key, value); err != nil {
				return err
			}
		}
	}
	switch {
	case r.Topic == "":
		return diag.Errorf(diag.ErrBadValue, "a row has no 'topic', and the table has several")
	case r.Topic != e.lastTopic && (!e.hasTopic(r.Topic) || !topicName.MatchString(r.Topic)):
		return diag.Errorf(diag.ErrBadValue, "a row has the topic %s, which is not one of the table's", diag.Quote(r.Topic))
	}
	e.lastTopic = r.Topic
	return nil
}

func setMetadata(r *kgo.Record, key string, value vec.Value) error {
	switch key {
	case keyTopic:
		r.Topic = value.Text()
	case keyTimestamp:
		if r.Timestamp = time.UnixMilli(value.Int() / datetime.Millisecond); value.Int() < 0 {
			return diag.Errorf(diag.ErrBadValue, "a row has the timestamp %v, but Kafka has none before 1970", r.Timestamp.UTC())
		}
	case keyHeaders:
		for name, content := range vec.Entries(value.Text()) {
			if name.IsNull() {
				return diag.Errorf(diag.ErrBadValue, "a row has a header whose name is NULL")
			}
			header := kgo.RecordHeader{Key: name.Text()}
			if !content.IsNull() {
				header.Value = presentBytes(content.Text())
			}
			r.Headers = append(r.Headers, header)
		}
	}
	return nil
}

// presentBytes returns text as bytes that are not nil, and must not be written.
func presentBytes(text string) []byte {
	if text == "" {
		return []byte{}
	}
	return vec.ReadOnlyBytes(text)
}
