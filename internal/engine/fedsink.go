package engine

import (
	"encoding/binary"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/fed"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/vec"
)

// fedWriter is the operator that writes to a table that has no connector.
//
// A checkpoint takes the table as it is when the barrier sets out, but this job as it is when the barrier
// arrives. So the commits in between are its state: an entry for each, with the version of the table
// that it made as the item, and its changes as the value.
type fedWriter struct {
	outlet
	table    *fed.Table
	timeline *dataflow.Timeline
	// byEpoch makes each epoch one commit, so that the table's readers too see only whole ones.
	byEpoch bool
	held    []*vec.Batch

	restored []*vec.Batch
	overtook []fedCommit
	stored   []int64 // the versions that have entries
}

type fedCommit struct {
	version int64
	batch   *vec.Batch
}

func (w *fedWriter) Open() error {
	for _, batch := range w.restored {
		if err := w.commit(batch); err != nil {
			return err
		}
	}
	w.restored = nil
	return nil
}

func (w *fedWriter) Process(_ int, batch *vec.Batch) error {
	batch, err := w.notNull.enforce(batch)
	if err != nil || batch.Len == 0 {
		return w.named(err)
	}
	if !w.byEpoch {
		return w.commit(batch)
	}
	w.held = append(w.held, batch)
	return nil
}

func (w *fedWriter) EndEpoch() error {
	held := w.held
	if w.held = nil; held == nil {
		return nil
	}
	return w.commit(vec.Concat(held))
}

func (w *fedWriter) commit(batch *vec.Batch) error {
	return w.named(fed.Commit(w.ctx, w.timeline, fed.FromJob, func() error {
		if w.context.SavePending() {
			w.overtook = append(w.overtook, fedCommit{w.table.Version() + 1, batch})
		}
		return nil
	}, fed.Write{Table: w.table, Batch: batch}))
}

func (w *fedWriter) Save(delta *saved.Delta) error {
	for _, version := range w.stored {
		delta.Delete(nil, binary.AppendVarint(nil, version))
	}
	w.stored = nil
	for _, commit := range w.overtook {
		delta.Put(nil, binary.AppendVarint(nil, commit.version), fed.AppendChanges(nil, commit.batch))
		w.stored = append(w.stored, commit.version)
	}
	w.overtook = nil
	return nil
}

func (w *fedWriter) Restore(_ *saved.Shape, entries saved.Entries) error {
	w.timeline.Lock()
	applied := w.table.Version()
	w.timeline.Unlock()
	for run := range entries {
		for _, entry := range run {
			item := saved.NewReader(entry.Item)
			version := item.Int()
			batch, err := w.table.ReadChanges(entry.Value)
			if err != nil {
				return err
			}
			if w.stored = append(w.stored, version); version > applied {
				w.restored = append(w.restored, batch)
			}
		}
	}
	return nil
}
