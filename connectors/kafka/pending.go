package kafka

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/vec"
)

// A checkpoint holds a transaction as this byte and then its records. Each is its topic (absent if it is that
// of the record before), key, value, timestamp in milliseconds, number of headers, and their names and values.
// Numbers are varints. Bytes follow their length. A length or timestamp is stored plus one, with 0 for absent.
const pendingVersion = 1

// usualOverhead is about what a record without headers takes beside its key and value.
const usualOverhead = 32

// pending is the records of a transaction that is being written.
type pending struct {
	data  []byte
	topic string // of the last record
}

func (p *pending) add(r *kgo.Record) {
	if len(p.data) == 0 {
		p.data = append(p.data, pendingVersion)
	}
	if cap(p.data)-len(p.data) <= len(r.Key)+len(r.Value)+usualOverhead {
		p.data = slices.Grow(p.data, len(p.data)) // append would add just a quarter, and so copy far more
	}
	var topic []byte
	if r.Topic != p.topic {
		topic, p.topic = []byte(r.Topic), r.Topic
	}
	var millis uint64
	if !r.Timestamp.IsZero() {
		millis = uint64(r.Timestamp.UnixMilli()) + 1
	}
	data := appendBytes(appendBytes(appendBytes(p.data, topic), r.Key), r.Value)
	data = binary.AppendUvarint(binary.AppendUvarint(data, millis), uint64(len(r.Headers)))
	for _, header := range r.Headers {
		data = appendBytes(appendBytes(data, presentBytes(header.Key)), header.Value)
	}
	p.data = data
}

func appendBytes(data, content []byte) []byte {
	if content == nil {
		return append(data, 0)
	}
	return append(binary.AppendUvarint(data, uint64(len(content))+1), content...)
}

func takeBytes(in *saved.Reader) []byte {
	if n := in.Uint(); n > 0 {
		return presentBytes(vec.View(in.Take(n - 1)))
	}
	return nil
}

// replay gives the records of a transaction to send, a run at a time in the same memory. They refer to data.
func replay(data []byte, send func([]kgo.Record) error) error {
	if len(data) == 0 || data[0] != pendingVersion {
		return diag.Errorf(diag.ErrIncompatible, "the checkpoint's pending transaction is not one that this Kafka sink can read")
	}
	in, topic := saved.NewReader(data[1:]), ""
	const run = 256
	records := make([]kgo.Record, 0, run)
	for in.More() {
		for records = records[:0]; in.More() && len(records) < run; {
			if name := takeBytes(&in); name != nil {
				topic = string(name)
			}
			records = append(records, kgo.Record{Topic: topic})
			takeRecord(&in, &records[len(records)-1])
		}
		if err := in.Err(); err != nil {
			return diag.Errorf(diag.ErrCorrupt, "in the checkpoint: %w", err)
		}
		if err := send(records); err != nil {
			return err
		}
	}
	return nil
}

func takeRecord(in *saved.Reader, r *kgo.Record) {
	r.Key, r.Value = takeBytes(in), takeBytes(in)
	if millis := in.Uint(); millis > 0 {
		r.Timestamp = time.UnixMilli(int64(millis - 1))
	}
	for n := in.Uint(); n > 0 && in.Err() == nil; n-- {
		r.Headers = append(r.Headers, kgo.RecordHeader{Key: vec.View(takeBytes(in)), Value: takeBytes(in)})
	}
}
