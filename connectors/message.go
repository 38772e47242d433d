package connectors

import (
	"context"

	"github.com/freshet-sql/freshet/changelog"
)

// MessageCodec is a [Format] fitted to a table whose system keeps its bytes in separate messages.
// A nil message is one that is absent, which differs from an empty one.
type MessageCodec interface {
	// Mode declares the kinds of change that the messages can express.
	Mode() changelog.Mode
	// NewDecoder returns a decoder for some columns. They are ascending positions of [FormatConfig.Fields]
	// followed by [Format.Metadata], and may be none at all. The decoder gives reject each fault that the
	// table's options say to get past. ctx lasts as long as the decoder.
	NewDecoder(ctx context.Context, columns []int, reject func(reason error)) MessageDecoder
	// NewEncoder returns an encoder. ctx lasts as long as that does.
	NewEncoder(ctx context.Context) MessageEncoder
}

// MessageDecoder reads messages. One goroutine uses it at a time.
type MessageDecoder interface {
	// Decode appends the changes of one message, of which there may be any number, to a batch of the
	// decoder's columns. After an error the batch is as it was. The batch must not refer to the message.
	Decode(message []byte, into Batch) error
}

// MessageEncoder writes messages. One goroutine uses it at a time.
type MessageEncoder interface {
	// Encode returns the message for one change of a batch that has every column of [FormatConfig.Fields].
	// The result is only good until the next call.
	Encode(b Batch, row int) ([]byte, error)
}
