package connectortest

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/vec"
)

// write gives changes to a new sink, as a query that ends well does. It flushes after each part but the last.
func (t *trial) write(parts ...[]change) (err error) {
	sink, err := t.sink()
	if err != nil {
		return err
	}
	writer, err := sink.Open(t.ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, writer.Close()) }()
	for i, part := range parts {
		if err := t.send(writer.Write, part); err != nil {
			return err
		}
		if i < len(parts)-1 {
			if err := writer.Flush(); err != nil {
				return err
			}
		}
	}
	return writer.Commit()
}

func (t *trial) send(write func(connectors.Batch) error, changes []change) error {
	for some := range slices.Chunk(changes, vec.BatchSize) {
		if err := write(t.batch(allColumns(), some)); err != nil {
			return err
		}
	}
	return nil
}

// expect compares what others can see of the table.
func (t *trial) expect(want []changelog.Row) error {
	got, err := t.visible()
	if err != nil {
		return err
	}
	return compare(got, want)
}

func (t *trial) visible() ([]changelog.Row, error) {
	if t.Rows != nil {
		rows, err := t.Rows()
		return rows, during("in Store.Rows", err)
	}
	source, err := t.source()
	if t.Connector.NewSource == nil || err == nil && !source.Bounded() {
		return nil, fmt.Errorf("the connector '%s' has no bounded source, so the Store needs Rows", t.Connector.Name)
	}
	if err != nil {
		return nil, err
	}
	return t.readRows(source, allColumns(), 0)
}

func (t *trial) writing() error {
	sink, err := t.sink()
	if err != nil {
		return err
	}
	if mode := sink.Mode(); mode != changelog.Append && mode != changelog.Retract && mode != changelog.Upsert {
		return fmt.Errorf("the sink declares the mode [%v], which is none of Append, Retract and Upsert", mode)
	}
	rows := sample(0, manyRows)
	if err := t.write(inserts(rows[:1]), inserts(rows[1:manyRows-7])); err != nil {
		return err
	}
	if err := t.write(inserts(rows[manyRows-7:])); err != nil {
		return during("writing to a table that has rows", err)
	}
	return t.expect(rows)
}

func (t *trial) updates() error {
	sink, err := t.sink()
	if err != nil {
		return err
	}
	mode := sink.Mode()
	if mode == changelog.Append || mode == changelog.Upsert && !t.Keyed {
		return inapplicable("the sink takes only inserts")
	}
	first, later, want := history(mode)
	if err := cmp.Or(t.write(first, later), t.expect(want)); err != nil || mode != changelog.Upsert {
		return err
	}
	return during("writing the same changes again, as after a restart", cmp.Or(t.write(later), t.expect(want)))
}

// history has keys that change once, change twice, go, go and come back, and come and go.
func history(mode changelog.Mode) (first, later []change, final []changelog.Row) {
	remove := func(row changelog.Row) {
		if mode == changelog.Upsert {
			row = changelog.Row{row[id], nil, nil}
		}
		later = append(later, change{Kind: changelog.Delete, Row: row})
	}
	update := func(row changelog.Row, to changelog.Row) changelog.Row {
		if mode == changelog.Retract {
			later = append(later, change{Kind: changelog.UpdateBefore, Row: row})
		}
		later = append(later, change{Kind: changelog.UpdateAfter, Row: to})
		return to
	}
	rows := sample(0, 60)
	for i, row := range rows {
		renamed := changelog.Row{row[id], "renamed", nil}
		switch i % 6 {
		case 0:
			final = append(final, row)
		case 1:
			final = append(final, update(row, renamed))
		case 2:
			final = append(final, update(update(row, renamed), changelog.Row{row[id], nil, int64(99)}))
		case 3:
			remove(row)
		case 4:
			remove(row)
			later, final = append(later, change{Kind: changelog.Insert, Row: renamed}), append(final, renamed)
		case 5:
			remove(update(row, renamed))
		}
	}
	return inserts(rows), later, final
}

// twoPhase crashes a job at each point between preparing and publishing.
func (t *trial) twoPhase() error {
	sink, err := t.checkpointedSink()
	if err != nil {
		return err
	}
	if _, ok := sink.(connectors.TwoPhaseSink); !ok {
		return inapplicable("the sink is not a TwoPhaseSink")
	}
	rows := sample(0, 50)
	job := &job{trial: t, recovery: connectors.Recovery{ID: strings.ToLower(rand.Text())}}
	return cmp.Or(
		job.life("the first start", nil, func(w connectors.TwoPhaseWriter) error {
			return cmp.Or(
				job.prepare(w, rows[:10], 2, false), job.prepare(w, rows[10:20], 5, false),
				during("before Publish", t.expect(nil)),
				job.publish(w, 0), during("after Publish", t.expect(rows[:10])),
				job.publish(w, 0), during("after Publish was called again", t.expect(rows[:10])),
				job.abandon(w, rows[20:35], 6),
			)
		}),
		job.life("a restart with one transaction published and one not", rows[:20], func(connectors.TwoPhaseWriter) error { return nil }),
		job.life("a second restart from the same checkpoint", rows[:20], func(w connectors.TwoPhaseWriter) error {
			job.recovery.Pending = nil
			return cmp.Or(job.prepare(w, nil, 7, false), job.prepare(w, rows[20:], 8, true))
		}),
		job.life("a restart after the input has ended", rows, func(connectors.TwoPhaseWriter) error { return nil }),
	)
}

// job is what outlives the processes that run it.
type job struct {
	*trial
	recovery connectors.Recovery
}

// life is one process. Once it has opened the sink, the table must have just the wanted rows.
func (j *job) life(when string, want []changelog.Row, work func(connectors.TwoPhaseWriter) error) error {
	sink, err := j.checkpointedSink()
	if err != nil {
		return err
	}
	writer, err := sink.(connectors.TwoPhaseSink).OpenTwoPhase(j.ctx, j.recovery)
	if err != nil {
		return during("at "+when, err)
	}
	j.recovery.Resumed = true
	return during("at "+when, cmp.Or(j.expect(want), work(writer), writer.Close()))
}

// prepare ends a transaction that a checkpoint then holds.
func (j *job) prepare(writer connectors.TwoPhaseWriter, rows []changelog.Row, number int64, last bool) error {
	if err := j.send(writer.Write, inserts(rows)); err != nil {
		return err
	}
	data, err := writer.Prepare(number, last)
	if j.recovery.Last = number; data != nil {
		j.recovery.Pending = append(j.recovery.Pending, connectors.Transaction{Number: number, Data: slices.Clone(data)})
	}
	return err
}

func (j *job) publish(writer connectors.TwoPhaseWriter, pending int) error {
	if pending >= len(j.recovery.Pending) {
		return errors.New("a transaction with rows was prepared as nil")
	}
	return writer.Publish(j.recovery.Pending[pending])
}

// abandon prepares some rows for a checkpoint that fails, and only writes the others.
func (j *job) abandon(writer connectors.TwoPhaseWriter, rows []changelog.Row, number int64) error {
	if err := j.send(writer.Write, inserts(rows[:len(rows)/2])); err != nil {
		return err
	}
	_, err := writer.Prepare(number, false)
	return cmp.Or(err, j.send(writer.Write, inserts(rows[len(rows)/2:])))
}
