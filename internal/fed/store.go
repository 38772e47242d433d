package fed

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
	"github.com/freshet-sql/freshet/timeattr"
)

const modeOption = "changelog-mode"

const forever time.Duration = 1<<63 - 1

// store keeps a table's rows for the queries that start later.
type store interface {
	// check refuses a write that cannot be applied whole.
	check(*vec.Batch) error
	// apply returns the changes that a write makes.
	apply(*vec.Batch) *vec.Batch
	batches() iter.Seq[*vec.Batch]
	bytes() int
	keeper
}

// newStore returns what the options ask for, or nil. It may widen the table's mode.
func newStore(t *Table, options *connectors.Options, clock timeattr.Clock) store {
	layouts := vec.Layouts(types.Of(t.Fields))
	retention, retains := options.Lookup("retention")
	updating := options.Choice(modeOption, changelog.Append.String(), changelog.Retract.String()) != changelog.Append.String()
	if _, declared := options.Lookup(modeOption); declared && !updating && t.Key != nil {
		options.Refuse(modeOption, errors.New("a table with a primary key can be updated"))
	}
	forGood := strings.EqualFold(retention, "all")
	if retains && !forGood && (updating || t.Key != nil) {
		options.Refuse("retention", errors.New("a table that can be updated keeps its rows until they are deleted"))
	}
	switch {
	case t.Key != nil:
		return keyed{state.NewTable(layouts, t.Key)}
	case updating:
		t.Mode = changelog.Retract
		return &bag{name: t.Name, codec: state.NewCodec(layouts), rows: state.NewRetractableRows()}
	case forGood:
		return &log{clock: clock, retention: forever, layouts: layouts}
	case retains:
		return &log{clock: clock, retention: options.Duration("retention", 0), layouts: layouts}
	}
	return nil
}

// keyed keeps the row of each key, so it knows what an upsert or a delete takes back.
type keyed struct{ table *state.Table }

func (keyed) check(*vec.Batch) error { return nil }

func (k keyed) apply(batch *vec.Batch) *vec.Batch { return k.table.Apply(batch) }

func (k keyed) batches() iter.Seq[*vec.Batch] { return k.table.Batches() }

// bag keeps the rows of a table without a key, so it can refuse to retract one that was never there.
type bag struct {
	name  string
	codec *state.Codec
	rows  *state.Rows
}

func (b *bag) check(batch *vec.Batch) error {
	if len(batch.Kinds) == 0 {
		return nil
	}
	balance := map[string]int{}
	for i, row := range b.codec.Encode(batch.Columns, batch.Len) {
		if balance[row] += 1 - 2*int(vec.Bit(batch.Kind(i).Retracts())); balance[row] < 0 && !b.rows.Holds(0, row, -balance[row]) {
			return diag.Errorf(diag.ErrBadValue, "change %d retracts a row that the table %s does not hold", i+1, diag.Quote(b.name))
		}
	}
	return nil
}

func (b *bag) apply(batch *vec.Batch) *vec.Batch {
	for i, row := range b.codec.Encode(batch.Columns, batch.Len) {
		if batch.Kind(i).Retracts() {
			b.rows.Retract(0, row)
		} else {
			b.rows.Add(0, row)
		}
	}
	return batch
}

func (b *bag) batches() iter.Seq[*vec.Batch] {
	var rows []string
	for id := b.rows.First(0); id != state.None; id = b.rows.Next(id) {
		rows = append(rows, b.rows.Get(id))
	}
	return slices.Values([]*vec.Batch{{Len: len(rows), Columns: b.codec.Decode(rows)}})
}

// log keeps the inserts of a span of processing time.
type log struct {
	clock      timeattr.Clock
	retention  time.Duration
	writes     []write
	batchBytes int
	layouts    []vec.Layout
	// Each write has a serial. Those from stored up to unsaved have entries.
	first, stored, unsaved int64
}

type write struct {
	at    time.Time
	batch *vec.Batch
}

func (*log) check(*vec.Batch) error { return nil }

func (l *log) apply(batch *vec.Batch) *vec.Batch {
	l.writes = append(l.trimmed(), write{l.clock.Now(), batch})
	l.batchBytes += batch.Bytes()
	return batch
}

func (l *log) trimmed() []write {
	for now := l.clock.Now(); len(l.writes) > 0 && now.Sub(l.writes[0].at) >= l.retention; {
		l.batchBytes -= l.writes[0].batch.Bytes()
		l.writes[0], l.writes = write{}, l.writes[1:]
		l.first++
	}
	return l.writes
}

func (l *log) batches() iter.Seq[*vec.Batch] {
	return func(yield func(*vec.Batch) bool) {
		for _, w := range l.trimmed() {
			if !yield(w.batch) {
				return
			}
		}
	}
}
