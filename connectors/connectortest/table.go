package connectortest

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/types"
)

// The positions of the columns.
const (
	id = iota
	name
	score
)

func allColumns() []int { return []int{id, name, score} }

// manyRows fill several batches, so that a source has positions within them.
const manyRows = 2500

// sample returns the rows with ids from first up to end. Their names differ in ways that systems tend to overlook.
func sample(first, end int) (rows []changelog.Row) {
	names := []any{"ann", "Ann", "ann ", nil, `o'b"r\ien; --`, "żółć 🌊", "bob"}
	for i := first; i < end; i++ {
		row := changelog.Row{int64(i), names[i%len(names)], int64(i%21 - 10)}
		if i%11 == 5 {
			row[score] = nil
		}
		rows = append(rows, row)
	}
	return rows
}

func (t *trial) declare(options map[string]string) connectors.Table {
	table := connectors.Table{
		Name: "t", Options: connectors.NewOptions(maps.Clone(options)), Zone: time.UTC, Logger: slog.New(slog.DiscardHandler),
		Columns: []connectors.Column{
			{Field: changelog.Field{Name: "id", Type: types.BigInt, NotNull: true}},
			{Field: changelog.Field{Name: "name", Type: types.String}},
			{Field: changelog.Field{Name: "score", Type: types.Int}},
		},
	}
	if t.Keyed {
		table.PrimaryKey = []int{id}
	}
	return table
}

// connect is NewSource or NewSink as the engine calls them.
func connect[T any](table connectors.Table, open func(connectors.Table) (T, error), role string) (end T, err error) {
	if open == nil {
		return end, inapplicable("the connector has no " + role)
	}
	end, err = open(table)
	return end, cmp.Or(err, table.Options.Err())
}

func (t *trial) source() (connectors.Source, error) {
	return connect(t.declare(t.Options), t.Connector.NewSource, "source")
}

func (t *trial) sink() (connectors.Sink, error) {
	return connect(t.declare(t.Options), t.Connector.NewSink, "sink")
}

func (t *trial) checkpointedSink() (connectors.Sink, error) {
	options := map[string]string{}
	maps.Copy(options, t.Options)
	maps.Copy(options, t.TwoPhaseOptions)
	table := t.declare(options)
	table.Checkpointed = true
	return connect(table, t.Connector.NewSink, "sink")
}

func (t *trial) options() error {
	if t.Connector.Name == "" || t.Connector.NewSource == nil && t.Connector.NewSink == nil {
		return errors.New("a connector needs a name, and a source or a sink")
	}
	const stray = "connectortest.no-such-option"
	more := map[string]string{stray: "1"}
	maps.Copy(more, t.Options)
	return errors.Join(
		checkOptions(t.declare(t.Options), t.declare(more), t.Connector.NewSource, "source"),
		checkOptions(t.declare(t.Options), t.declare(more), t.Connector.NewSink, "sink"),
		checkBare(t.declare(nil), t.Connector.NewSource), checkBare(t.declare(nil), t.Connector.NewSink),
	)
}

func checkOptions[T any](sound, stray connectors.Table, open func(connectors.Table) (T, error), role string) error {
	if open == nil {
		return nil
	}
	if _, err := connect(sound, open, role); err != nil {
		return fmt.Errorf("the %s must look up every option that the connector accepts, whether for reading or writing: %w", role, err)
	}
	if _, err := connect(stray, open, role); err == nil {
		return fmt.Errorf("the %s accepts an option that it cannot know", role)
	}
	return nil
}

// checkBare allows an error, since options may be required.
func checkBare[T any](table connectors.Table, open func(connectors.Table) (T, error)) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a table without options causes a panic: %v", cause)
		}
	}()
	_, _ = connect(table, open, "")
	return nil
}

type change = changelog.Change[changelog.Row]

func inserts(rows []changelog.Row) (changes []change) {
	for _, row := range rows {
		changes = append(changes, change{Kind: changelog.Insert, Row: row})
	}
	return changes
}

func (t *trial) batch(columns []int, changes []change) connectors.Batch {
	batch := t.declare(nil).NewBatch(columns)
	for _, c := range changes {
		if err := batch.Append(c.Kind, c.Row...); err != nil {
			panic(err) // the rows are this package's own
		}
	}
	return batch
}

func changesOf(batch connectors.Batch) []change {
	changes := make([]change, batch.Len())
	for i := range changes {
		changes[i] = change{Kind: batch.Kind(i), Row: batch.Row(i)}
	}
	return changes
}

// net returns the rows that changes leave. In an upsert stream, the first column is the key.
func net(changes []change, mode changelog.Mode) ([]changelog.Row, error) {
	upserts := mode.Has(changelog.UpdateAfter) && !mode.Has(changelog.UpdateBefore)
	rows := map[string][]changelog.Row{}
	for _, c := range changes {
		key, adds := spell(c.Row), c.Kind == changelog.Insert || c.Kind == changelog.UpdateAfter
		if upserts {
			key = spell(c.Row[:1])
			rows[key] = nil
		}
		switch {
		case adds:
			rows[key] = append(rows[key], c.Row)
		case len(rows[key]) > 0:
			rows[key] = rows[key][1:]
		case !upserts:
			return nil, fmt.Errorf("%v %s takes back a row that is not there", c.Kind, key)
		}
	}
	return slices.Concat(slices.Collect(maps.Values(rows))...), nil
}

func project(rows []changelog.Row, columns []int) []changelog.Row {
	projected := make([]changelog.Row, len(rows))
	for i, row := range rows {
		for _, column := range columns {
			projected[i] = append(projected[i], row[column])
		}
	}
	return projected
}

func where(rows []changelog.Row, holds func(changelog.Row) bool) []changelog.Row {
	return slices.DeleteFunc(slices.Clone(rows), func(row changelog.Row) bool { return !holds(row) })
}

func spell(row changelog.Row) string {
	values := make([]string, len(row))
	for i, value := range row {
		if values[i] = fmt.Sprintf("%#v", value); value == nil {
			values[i] = "NULL"
		}
	}
	return "[" + strings.Join(values, ", ") + "]"
}

// compare says how two bags of rows differ, if they do.
func compare(got, want []changelog.Row) error {
	surplus := map[string]int{}
	for _, row := range got {
		surplus[spell(row)]++
	}
	for _, row := range want {
		surplus[spell(row)]--
	}
	for _, row := range slices.Sorted(maps.Keys(surplus)) {
		if n := surplus[row]; n < 0 {
			return fmt.Errorf("got %d rows and want %d: %s is missing", len(got), len(want), row)
		} else if n > 0 {
			return fmt.Errorf("got %d rows and want %d: %s is one too many", len(got), len(want), row)
		}
	}
	return nil
}

// during says what was being done, unless err is nil.
func during(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", doing, err)
}
