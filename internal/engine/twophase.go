package engine

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/vec"
)

// twoPhaseWriter is the operator that gives a job's changes to a connector exactly once. Its state is
// an entry for each transaction that may not have been published: the number as its item, the data as its value.
type twoPhaseWriter struct {
	outlet
	sink        connectors.TwoPhaseSink
	writer      connectors.TwoPhaseWriter // nil until it is open
	checkpoints *checkpoints
	name        string // among all sinks of the engine
	recovery    connectors.Recovery
	wasFinished bool

	prepared  []prepared
	published []int64 // since the last Save
}

type prepared struct {
	connectors.Transaction
	epoch int64
}

func (w *twoPhaseWriter) Restore(_ *saved.Shape, entries saved.Entries) error {
	w.recovery.Resumed, w.wasFinished = true, w.finished()
	for run := range entries {
		for _, entry := range run {
			item := saved.NewReader(entry.Item)
			w.recovery.Pending = append(w.recovery.Pending, connectors.Transaction{Number: item.Int(), Data: bytes.Clone(entry.Value)})
			if err := item.Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *twoPhaseWriter) Open() error {
	if w.wasFinished && w.recovery.Pending == nil {
		return nil
	}
	id := sha256.Sum256(fmt.Appendf(nil, "%s %s", w.checkpoints.store.ID(), w.name))
	w.recovery.ID, w.recovery.Last = hex.EncodeToString(id[:10]), w.checkpoints.counter.Load()
	err := w.call(func() error {
		writer, err := w.sink.OpenTwoPhase(w.ctx, w.recovery)
		if err == nil {
			w.writer = writer
		}
		return err
	})
	for _, transaction := range w.recovery.Pending {
		w.published = append(w.published, transaction.Number)
	}
	w.recovery.Pending = nil
	return err
}

func (w *twoPhaseWriter) Borrows() vec.Borrowing { return vec.Borrows(w.writer) }

func (w *twoPhaseWriter) Process(_ int, batch *vec.Batch) error {
	return w.write(batch, w.writer.Write)
}

func (w *twoPhaseWriter) Save(delta *saved.Delta) error {
	for _, number := range w.published {
		delta.Delete(nil, binary.AppendVarint(nil, number))
	}
	if len(w.prepared) == 0 {
		delta.SetWhole()
	}
	if w.published = nil; w.wasFinished {
		return nil
	}
	next := prepared{connectors.Transaction{Number: w.checkpoints.counter.Add(1)}, w.context.Epoch().Number}
	err := w.call(func() (err error) {
		next.Data, err = w.writer.Prepare(next.Number, next.epoch == dataflow.LastEpoch)
		return err
	})
	if next.Data != nil {
		w.prepared = append(w.prepared, next)
		delta.Put(nil, binary.AppendVarint(nil, next.Number), next.Data)
	}
	return err
}

func (w *twoPhaseWriter) Publish(epoch int64) error {
	for len(w.prepared) > 0 && w.prepared[0].epoch <= epoch {
		first := w.prepared[0].Transaction
		if err := w.call(func() error { return w.writer.Publish(first) }); err != nil {
			return err
		}
		w.prepared[0] = prepared{}
		w.prepared, w.published = w.prepared[1:], append(w.published, first.Number)
	}
	return nil
}

func (w *twoPhaseWriter) Close() error {
	if w.writer == nil {
		return nil
	}
	return w.named(w.writer.Close())
}
