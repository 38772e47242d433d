package process

import (
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/govalue"
	"github.com/freshet-sql/freshet/internal/processdef"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Input is rows that are partitioned by a key.
type Input struct {
	source string
	key    []string
}

// KeyBy returns the rows of a source, with some of its columns as their key.
// The source is a query, or the name of a table or view. NULL is a key like any other.
func KeyBy(source string, columns ...string) Input { return Input{source, slices.Clone(columns)} }

// OnRow declares a keyed input that only inserts, and its handler. In is matched to its columns as in freshet.Query.
//
// A function has one keyed input or two. Two share their state and timers, and their keys must have the same
// SQL types. K is matched to the key of the first. The rows of different inputs come in no fixed order.
func OnRow[K, In, Out any](f *Function[K, Out], input Input, handle func(key K, row In) error) {
	h := &handler[In]{}
	h.call = func(row int, _ changelog.Kind) error { return handle(f.typed.keys[row], h.rows[row]) }
	f.in.AddInput(processdef.Input{Source: input.source, Key: input.key}, h)
}

// OnChange is [OnRow] for an input that may also update and delete. An update is the old row as -U, then the new as +U.
func OnChange[K, In, Out any](f *Function[K, Out], input Input, handle func(key K, change changelog.Change[In]) error) {
	h := &handler[In]{}
	h.call = func(row int, kind changelog.Kind) error {
		return handle(f.typed.keys[row], changelog.Change[In]{Kind: kind, Row: h.rows[row]})
	}
	f.in.AddInput(processdef.Input{Source: input.source, Key: input.key, Updates: true}, h)
}

// OnBroadcast declares a control stream, of which every instance gets every change in the same order. The source
// is a query, or the name of a table or view. The handler has no key: it keeps what it learns in a state.NewBroadcastMap.
//
// Keyed rows wait for the rows that the source has when the query starts, or for all of a bounded one.
// A later change holds for every row that is written after a Flush. A function has at most one such input.
func OnBroadcast[K, In, Out any](f *Function[K, Out], source string, handle func(change changelog.Change[In]) error) {
	h := &handler[In]{}
	h.call = func(row int, kind changelog.Kind) error {
		return handle(changelog.Change[In]{Kind: kind, Row: h.rows[row]})
	}
	f.in.AddInput(processdef.Input{Source: source, Broadcast: true, Updates: true}, h)
}

// handler implements [keyed.Handler].
type handler[In any] struct {
	decoder *govalue.Decoder[In]
	rows    []In
	call    func(row int, kind changelog.Kind) error
}

func (h *handler[In]) Bind(fields []changelog.Field) (err error) {
	h.decoder, err = govalue.NewDecoder[In](fields)
	return err
}

func (h *handler[In]) Load(batch *vec.Batch) (err error) {
	h.rows, err = h.decoder.Decode(batch, h.rows)
	return err
}

func (h *handler[In]) Call(row int, kind changelog.Kind) error { return h.call(row, kind) }
