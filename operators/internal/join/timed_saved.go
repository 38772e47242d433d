package join

import (
	"errors"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/plan"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// refile returns the step of a restore that passes the rows to file, oldest first, for it to give them their places.
func (t *timelines) refile(codec *state.Codec, row func(stored string) string, file func(*vec.Batch, []entryID)) func() error {
	return func() error {
		var rows []string
		var entries []entryID
		for ids := range slices.Chunk(slices.Collect(t.rows.All(0)), vec.BatchSize) {
			rows, entries = rows[:0], entries[:0]
			for _, id := range ids {
				rows, entries = append(rows, row(t.rows.Get(id))), append(entries, entryID(id+1))
			}
			file(&vec.Batch{Len: len(rows), Columns: codec.Decode(rows)}, entries)
		}
		return nil
	}
}

// marksCoding writes and reads those of an entry's marks that its owner uses.
type marksCoding struct {
	write func([]byte, marks) []byte
	read  func(*saved.Reader) marks
}

func kindMark() marksCoding {
	return marksCoding{
		write: func(b []byte, m marks) []byte { return saved.AppendInt(b, int64(m.kind)) },
		read: func(r *saved.Reader) marks {
			kind := r.Int64()
			r.Require(uint64(kind) <= uint64(changelog.Delete))
			return marks{kind: changelog.Kind(kind)}
		},
	}
}

func settledMark() marksCoding {
	return marksCoding{
		write: func(b []byte, m marks) []byte { return saved.AppendBool(b, m.settled) },
		read:  func(r *saved.Reader) marks { return marks{settled: r.Bool()} },
	}
}

// inputRows is how the rows of one input of a join are saved.
type inputRows struct {
	section saved.Section
	codec   *state.Codec
	key     []int
	marks   marksCoding
}

// track gives an entry to each row, which must be a whole row of an input. See [timelines.refile] for file.
func (t *timelines) track(journal *state.Journal, in inputRows, file func(*vec.Batch, []entryID)) {
	t.rows.TrackIn(journal, in.section, state.RowForm{Group: in.codec.GroupBy(in.key), Coding: in.codec, More: state.Contents{
		Append: func(b []byte, id int32) []byte { return in.marks.write(b, t.at(entryID(id+1)).marks) },
		Read: func(r *saved.Reader, id int32) {
			t.entries.Grow(int(id) + 2)
			t.at(entryID(id + 1)).marks = in.marks.read(r)
		},
	}})
	journal.AfterRestore(t.refile(in.codec, func(row string) string { return row }, file))
}

func (j *interval) track(processing bool) {
	journal := j.host.Journal
	j.Keeper = journal
	for input := range j.sides {
		s := &j.sides[input]
		s.rows.track(journal, inputRows{rowSections[input], s.codec, j.keys.positions[input], settledMark()}, func(batch *vec.Batch, ids []entryID) {
			for row, key := range j.keys.identify(input, batch, true) {
				time := batch.Columns[s.time].Ints[row]
				s.rows.file(ids[row], key, time)
				s.expiry.Set(time+s.life, key)
			}
		})
	}
	if !processing {
		j.host.TrackWatermark(&j.watermark)
	}
}

func (j *versioned) track(codecs [2]*state.Codec) {
	journal, key := j.host.Journal, j.keys.positions[0]
	j.Keeper = journal
	j.host.TrackWatermark(&j.watermark)
	j.versions.track(journal, inputRows{saved.RightRows, j.right, j.keys.positions[1], kindMark()}, j.refileVersions)
	if j.ledger == nil {
		j.pending.Track(journal, saved.Rows, key)
		return
	}
	// The ledger knows which of the pending rows have been cancelled, so those that wait in it are saved in their stead.
	j.ledger.track(journal, codecs, key)
	j.ledger.waiting.track(journal, inputRows{saved.Rows, codecs[0], key, kindMark()}, j.refileWaiting)
}

func (j *versioned) refileVersions(batch *vec.Batch, ids []entryID) {
	for row, key := range j.keys.identify(1, batch, true) {
		// A key's only version needs no trimming once it has begun, and most keys have just that.
		time := batch.Columns[j.times[1]].Ints[row]
		if time > j.watermark || j.versions.has(key) || j.versions.at(ids[row]).kind == changelog.Delete {
			j.starts.Set(time, key)
		}
		j.versions.file(ids[row], key, time)
	}
}

func (j *versioned) refileWaiting(batch *vec.Batch, ids []entryID) {
	j.ledger.refile(&j.ledger.waiting, batch, ids)
	for _, id := range ids {
		batch.Kinds = append(batch.Kinds, j.ledger.waiting.at(id).kind)
	}
	j.pending.Add(batch, nil)
}

func (j *current) track(codecs [2]*state.Codec) {
	journal := j.host.Journal
	j.Keeper = journal
	j.log = j.keys.Track(journal, saved.RightRows, state.Contents{
		Append: func(b []byte, key int32) []byte { return j.right.AppendSaved(b, j.rows.Text(key)) },
		Read:   func(r *saved.Reader, key int32) { j.rows.Set(key, vec.StringValue(j.right.ReadSaved(r))) },
		Warm:   j.rows.Warm,
	})
	j.ledger.track(journal, codecs, j.keys.positions[0])
	j.host.TrackWatermark(&j.watermark)
	// No epoch ends while the right input is loading, so no left row is held at a checkpoint.
	journal.BeforeSave(func() {
		if len(j.held) > 0 {
			journal.Fail(errors.New("internal error: a checkpoint came while a temporal join was loading its table"))
		}
	})
	journal.AfterRestore(func() error {
		j.loading = plan.Loaded
		return nil
	})
}
