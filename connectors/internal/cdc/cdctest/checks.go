package cdctest

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
)

// Main runs a package's tests and then cleanUp, and fails if any goroutine is left.
func Main(m *testing.M, cleanUp func()) { goleak.VerifyTestMain(cleaning{m, cleanUp}) }

type cleaning struct {
	m       *testing.M
	cleanUp func()
}

func (c cleaning) Run() int {
	defer c.cleanUp()
	return c.m.Run()
}

// ExpectCommit checks that exactly these changes come next, and all at once with a position.
func (r *Reading) ExpectCommit(want ...string) {
	r.t.Helper()
	var emissions []Emission
	r.Await("a commit", func() bool {
		emissions = append(emissions, r.Take()...)
		return len(emissions) > 0
	})
	require.Len(r.t, emissions, 1)
	require.Equal(r.t, want, emissions[0].Changes)
	require.NotEmpty(r.t, emissions[0].Position)
}

// ExpectDistinct checks that n changes come, of which no two are alike.
func (r *Reading) ExpectDistinct(n int) {
	r.t.Helper()
	seen := map[string]bool{}
	for _, change := range r.Next(n) {
		require.False(r.t, seen[change], "%s is repeated", change)
		seen[change] = true
	}
	require.Len(r.t, seen, n)
}

// Repeat has some goroutines each call a function from newWork, over and over until stop is called.
func Repeat(t testing.TB, goroutines int, newWork func() func() error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	for range goroutines {
		work := newWork()
		running.Go(func() {
			for ctx.Err() == nil && assert.NoError(t, work()) {
				continue
			}
		})
	}
	return func() {
		cancel()
		running.Wait()
	}
}

// TypeCase is a value in a column of the database, and how it prints when it is read as a declared type.
type TypeCase struct{ Column, Literal, Declared, Want string }

// NewTypeCase keeps a table of cases short.
func NewTypeCase(column, literal, declared, want string) TypeCase {
	return TypeCase{column, literal, declared, want}
}

// CheckTypes reads a table that has a column for each case, a row of their values and then a row of NULLs.
// change must insert both again, and delete the first two. All three times they must be read alike.
func CheckTypes(t *testing.T, cases []TypeCase, table connectors.SharedTable, change func()) {
	t.Helper()
	rows := make(chan changelog.Row, 6)
	reading := Follow(t, &Feed{Observe: func(batch connectors.Batch) {
		for i := range batch.Len() {
			rows <- batch.Row(i)
		}
	}}, table)
	change()
	reading.Await("every row", func() bool { return len(rows) == cap(rows) })
	for _, from := range []string{"the snapshot", "an insert", "a delete"} {
		for i, value := range <-rows {
			assert.Equal(t, cases[i].Want, fmt.Sprint(value), "%s from %s", cases[i].Column, from)
		}
		require.Equal(t, make(changelog.Row, len(cases)), <-rows, from)
	}
}
