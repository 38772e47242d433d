package formattest

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
)

// Messages is a format fitted to a table of messages.
type Messages struct {
	connectors.MessageCodec
	t testing.TB
	// all is the table's fields, and then the format's metadata.
	all      []changelog.Field
	physical int
}

// TryMessages is [TryCodec] for messages, whose subject is "t-value".
func TryMessages(t testing.TB, format connectors.Format, fields []changelog.Field, options Options, writing bool) (*Messages, error) {
	config := newConfig(format, fields, options, writing)
	config.Subject = "t-value"
	codec, err := format.NewMessageCodec(config)
	if err == nil {
		err = config.Options.Err()
	}
	return &Messages{MessageCodec: codec, t: t, all: slices.Concat(fields, format.Metadata), physical: len(fields)}, err
}

// NewMessages is [TryMessages] for a table that must be readable.
func NewMessages(t testing.TB, format connectors.Format, fields []changelog.Field, options Options) *Messages {
	t.Helper()
	m, err := TryMessages(t, format, fields, options, false)
	require.NoError(t, err)
	return m
}

func newConfig(format connectors.Format, fields []changelog.Field, options Options, writing bool) connectors.FormatConfig {
	prefixed := Options{}
	for key, value := range options {
		prefixed[format.Name+"."+key] = value
	}
	return connectors.FormatConfig{Fields: fields, Options: connectors.NewOptions(prefixed), Prefix: format.Name + ".", Zone: time.UTC, Writing: writing}
}

// Read decodes every physical column of some messages into one batch, up to the first error.
func (m *Messages) Read(messages ...[]byte) (*Output, error) {
	return m.ReadColumns(All(m.physical), messages...)
}

// ReadColumns is [Messages.Read] for some columns. It wipes each message once that has been decoded.
func (m *Messages) ReadColumns(columns []int, messages ...[]byte) (*Output, error) {
	out := &Output{Batches: []connectors.Batch{Table(m.all, nil).NewBatch(columns)}}
	decoder := m.NewDecoder(m.t.Context(), columns, out.Reject)
	for _, message := range messages {
		message = slices.Clone(message)
		if err := decoder.Decode(message, out.Batches[0]); err != nil {
			return out, err
		}
		clear(message)
	}
	return out, nil
}

// Write encodes each change of a batch.
func (m *Messages) Write(b connectors.Batch) (messages [][]byte, err error) {
	encoder := m.NewEncoder(m.t.Context())
	for row := range b.Len() {
		message, err := encoder.Encode(b, row)
		if err != nil {
			return nil, err
		}
		messages = append(messages, slices.Clone(message))
	}
	return messages, nil
}

// Bytes makes messages of texts.
func Bytes(texts ...string) (messages [][]byte) {
	for _, text := range texts {
		messages = append(messages, []byte(text))
	}
	return messages
}

// Allocations returns how many allocations it takes, on average, to decode a message and to encode its first change.
func (m *Messages) Allocations(message []byte) (decoding, encoding float64) {
	const runs = 1000
	columns := All(m.physical)
	batch := Table(m.all, nil).NewBatch(columns)
	decoder, encoder := m.NewDecoder(m.t.Context(), columns, nil), m.NewEncoder(m.t.Context())
	var err error
	decoding = testing.AllocsPerRun(runs, func() { err = decoder.Decode(message, batch) })
	require.NoError(m.t, err)
	encoding = testing.AllocsPerRun(runs, func() { _, err = encoder.Encode(batch, 0) })
	require.NoError(m.t, err)
	return decoding, encoding
}
