package connectortest

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
)

// memory is a system whose connector keeps every contract, but for one flaw.
type memory struct {
	flaw      string
	keyed     bool
	rows      []changelog.Row
	published int64
	released  <-chan struct{}
}

func flawed(flaw string, keyed bool) Subject {
	var m *memory
	return Subject{
		Keyed: keyed,
		Connector: connectors.Connector{
			Name: "memory",
			NewSource: func(table connectors.Table) (connectors.Source, error) {
				if table.Options.Require("room"); flaw == "accepts any option" {
					for _, key := range table.Options.Unknown() {
						table.Options.Lookup(key)
					}
				}
				return memorySource{memory: m, table: table}, nil
			},
			NewSink: func(table connectors.Table) (connectors.Sink, error) {
				if flaw != "overlooks an option" && table.Options.Require("room") == "" && flaw == "panics without options" {
					panic("no room")
				}
				return &memorySink{memory: m}, nil
			},
		},
		NewStore: func(t *testing.T) Store {
			m = &memory{flaw: flaw, keyed: keyed, released: t.Context().Done()}
			return Store{Options: map[string]string{"room": "1"}}
		},
	}
}

type memorySource struct {
	*memory
	table  connectors.Table
	filter connectors.Filter
}

func (memorySource) Mode() changelog.Mode        { return changelog.Append }
func (memorySource) Bounded() bool               { return true }
func (memorySource) Backlog() connectors.Backlog { return connectors.History }

func (s memorySource) Filter(filter connectors.Filter) connectors.Source {
	s.filter = filter
	return s
}

func (s memorySource) batch(columns []int, rows []changelog.Row) connectors.Batch {
	kind := changelog.Insert
	switch s.flaw {
	case "gives every column":
		columns = allColumns()
	case "gives undeclared kinds":
		kind = changelog.UpdateAfter
	}
	batch := s.table.NewBatch(columns)
	for _, row := range project(rows, columns) {
		_ = batch.Append(kind, row...)
	}
	return batch
}

func (s memorySource) Read(ctx context.Context, columns []int, feed connectors.Feed) error {
	rows := s.rows
	if s.flaw == "filters without regard to case" && s.filter.Op == connectors.NotEqual && s.filter.Column == name {
		rows = where(rows, func(row changelog.Row) bool {
			return !strings.EqualFold(spell(row[name:score]), spell(s.filter.Values.Row(0)))
		})
	}
	at, _ := strconv.Atoi(feed.Position())
	if at > 0 {
		at += map[string]int{"resumes late": 1, "resumes early": -1}[s.flaw]
	}
	for some := range slices.Chunk(rows[min(at, len(rows)):], 1000) {
		at += len(some)
		batch := s.batch(columns, some)
		if err := feed.EmitAt(strconv.Itoa(at), batch); err != nil {
			return err
		}
		if s.flaw == "changes what it has emitted" {
			_ = batch.Append(changelog.Insert, batch.Row(0)...)
		}
		if s.flaw == "hangs when cancelled" && ctx.Err() != nil {
			<-s.released
		}
	}
	if s.flaw != "never catches up" {
		feed.CaughtUp()
	}
	return nil
}

type memoryLookup struct {
	memorySource
	key, columns []int
}

func (s memorySource) OpenLookup(_ context.Context, key, columns []int) (connectors.Lookup, error) {
	return memoryLookup{s, key, columns}, nil
}

func (l memoryLookup) Find(keys connectors.Batch) (connectors.Batch, error) {
	asked := map[string]bool{}
	for _, c := range changesOf(keys) {
		asked[spell(c.Row)] = true
	}
	return l.batch(l.columns, where(l.rows, func(row changelog.Row) bool {
		key := spell(row[l.key[0]:][:1])
		found := asked[key]
		asked[key] = found && l.flaw != "finds one row for a key"
		return found
	})), nil
}

func (memoryLookup) Close() error { return nil }

type memorySink struct {
	*memory
	held []change
}

func (s *memorySink) Mode() changelog.Mode {
	if s.keyed {
		return changelog.Upsert
	}
	return changelog.Append
}

func (s *memorySink) Open(context.Context) (connectors.Writer, error) { return s, nil }

func (s *memorySink) Write(batch connectors.Batch) error {
	s.held = append(s.held, changesOf(batch)...)
	return nil
}

func (s *memorySink) Flush() (err error) {
	if s.flaw == "ignores deletes" {
		s.held = slices.DeleteFunc(s.held, func(c change) bool { return c.Kind == changelog.Delete })
	}
	s.rows, err = net(append(inserts(s.rows), s.held...), s.Mode())
	s.held = nil
	return err
}

func (s *memorySink) Commit() error {
	if s.flaw == "does not flush at the end" {
		return nil
	}
	return s.Flush()
}

func (s *memorySink) Close() error {
	if s.flaw == "shows what was not prepared" {
		return s.Flush()
	}
	return nil
}

func (s *memorySink) OpenTwoPhase(_ context.Context, recovery connectors.Recovery) (connectors.TwoPhaseWriter, error) {
	for _, transaction := range recovery.Pending {
		if s.flaw != "forgets what is pending" {
			if err := s.Publish(transaction); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

// Prepare keeps only ids, from which the rows follow.
func (s *memorySink) Prepare(int64, bool) ([]byte, error) {
	var ids []int64
	for _, c := range s.held {
		ids = append(ids, c.Row[id].(int64))
	}
	if s.flaw == "shows what is only prepared" {
		return []byte("[]"), s.Flush()
	}
	s.held = nil
	return json.Marshal(ids)
}

func (s *memorySink) Publish(transaction connectors.Transaction) error {
	if transaction.Number <= s.published && s.flaw != "publishes twice" {
		return nil
	}
	var ids []int
	err := json.Unmarshal(transaction.Data, &ids)
	for _, i := range ids {
		s.rows = append(s.rows, sample(i, i+1)...)
	}
	s.published = transaction.Number
	return err
}
