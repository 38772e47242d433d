// Package connectortest checks that a connector keeps the contracts of package connectors.
//
// It calls the connector as the engine does, with a table and rows of its own. A check that does not apply, such as
// that of lookups to a source that has none, is skipped with the reason.
package connectortest

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
)

// Subject is a connector under test. Every table is declared as
//
//	(id BIGINT NOT NULL, name STRING, score INT)
//
// so a [changelog.Row] holds an int64, a string or nil, and an int64 or nil.
type Subject struct {
	Connector connectors.Connector
	// Keyed declares id as the primary key.
	Keyed bool
	// NewStore makes an empty table in the connector's system, which lasts until the test ends. Each check calls it.
	NewStore func(t *testing.T) Store
	// Timeout limits each check. By default it is a minute.
	Timeout time.Duration
}

// Store is a table in the connector's system.
type Store struct {
	// Options are those of the WITH clause, without 'connector'. A source must start from the table's first row.
	Options map[string]string
	// TwoPhaseOptions are added for the check of a [connectors.TwoPhaseSink], which alone runs as a checkpointed job.
	TwoPhaseOptions map[string]string
	// Insert adds rows. If it is nil, they go through the connector's sink.
	Insert func([]changelog.Row) error
	// Rows returns in any order the rows that others can see now. If it is nil,
	// they come through the connector's source, which must then be bounded.
	Rows func() ([]changelog.Row, error)
}

// Run runs each check as a subtest.
func Run(t *testing.T, subject Subject) {
	t.Helper()
	for _, c := range checks() {
		t.Run(c.name, func(t *testing.T) {
			err := subject.try(t, c)
			if reason, ok := errors.AsType[inapplicable](err); ok {
				t.Skip(reason)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}

type check struct {
	name string
	run  func(*trial) error
}

func checks() []check {
	return []check{
		{"Options", (*trial).options},
		{"Scan", (*trial).scan},
		{"Projection", (*trial).projection},
		{"Filters", (*trial).filters},
		{"Cancellation", (*trial).cancellation},
		{"Resuming", (*trial).resuming},
		{"Lookups", (*trial).lookups},
		{"Writing", (*trial).writing},
		{"Updates", (*trial).updates},
		{"TwoPhase", (*trial).twoPhase},
	}
}

// inapplicable says why a check has nothing to check.
type inapplicable string

func (i inapplicable) Error() string { return string(i) }

// trial is one check on one store.
type trial struct {
	Subject
	Store
	ctx context.Context
}

func (s Subject) try(t *testing.T, c check) error {
	if s.Timeout <= 0 {
		s.Timeout = time.Minute
	}
	store := s.NewStore(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	// The check has its own goroutine, so that a connector which hangs fails only that.
	done := make(chan error, 1)
	go func() { done <- c.run(&trial{Subject: s, Store: store, ctx: ctx}) }()
	select {
	case err := <-done:
		return err
	case <-time.After(s.Timeout):
		return fmt.Errorf("a call has not returned after %v: it may ignore its context, or have lost rows that the check is waiting for", s.Timeout)
	}
}
