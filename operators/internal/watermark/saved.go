package watermark

import (
	"bytes"
	"maps"
	"slices"

	"github.com/freshet-sql/freshet/internal/dataflow"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
)

// track keeps the watermarks in a single entry. Times of quiet start afresh after a restore.
func (a *assigner) track() {
	journal := a.host.Journal
	if journal == nil {
		return
	}
	a.Keeper = journal
	sole, latest := state.NewKeys(nil), a.appendWatermarks(nil)
	id := sole.Add(nil, 1)[0]
	log := sole.Track(journal, saved.Progress, state.Contents{
		Append: func(b []byte, _ int32) []byte { return append(b, latest...) },
		Read:   func(r *saved.Reader, _ int32) { a.readWatermarks(r); latest = a.appendWatermarks(nil) },
	})
	journal.BeforeSave(func() {
		if now := a.appendWatermarks(nil); !bytes.Equal(now, latest) {
			latest = now
			log.Change(id)
		}
	})
}

func (a *assigner) appendWatermarks(b []byte) []byte {
	b = saved.AppendInt(b, a.issued)
	for _, number := range slices.Sorted(maps.Keys(a.partitions)) {
		b = saved.AppendInt(saved.AppendInt(b, int64(number)), a.partitions[number].watermark)
	}
	return b
}

func (a *assigner) readWatermarks(r *saved.Reader) {
	for a.issued = r.Int64(); r.More(); {
		number, watermark := r.Int64(), r.Int64()
		a.partitions[int(number)] = a.newPartition(watermark)
	}
	a.followFrom = a.issued
}

// Open issues the restored watermark again.
func (a *assigner) Open() error {
	restored := a.issued
	a.issued = dataflow.BeforeAll
	a.issue(restored)
	a.schedule()
	return nil
}
