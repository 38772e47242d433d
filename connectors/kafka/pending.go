package kafka

import (
	"bytes"
	"encoding/binary"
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

const (
	// pageSize is how many bytes of records are kept together. A transaction is a list of pages, so it is not copied as it grows.
	pageSize = 256 << 10
	// usualOverhead is about what a record without headers takes beside its key and value.
	usualOverhead = 32
)

// pending is the records of a transaction that is being written. A copy of it is a place to go back to.
type pending struct {
	full     [][]byte
	fullSize int
	data     []byte // the page being filled
	topic    string // of the last record
}

func (p *pending) size() int { return p.fullSize + len(p.data) }

// take returns the transaction, or nil if it has no records, and starts the next.
func (p *pending) take() []byte {
	if p.size() == 0 {
		return nil
	}
	all := bytes.Join(append(p.full, p.data), nil)
	*p = pending{data: p.data[:0]}
	return all
}

func (p *pending) add(r *kgo.Record) {
	if need := len(r.Key) + len(r.Value) + usualOverhead; cap(p.data)-len(p.data) < need {
		p.full, p.fullSize, p.data = append(p.full, p.data), p.size(), make([]byte, 0, max(need, pageSize))
	}
	if p.size() == 0 {
		p.data = append(p.data, pendingVersion)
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
