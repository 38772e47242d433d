// Package savedtest stands in for the storage of checkpoints in tests of saved state.
package savedtest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/freshet-sql/freshet/internal/saved"
)

// Store holds the sum of some deltas. The zero value is empty.
type Store struct {
	entries map[name]numbered
	puts    int
}

type name struct{ group, item string }

type numbered struct {
	saved.Entry
	put int
}

// Apply adds a delta. It panics at a block that cannot be read.
func (s *Store) Apply(delta *saved.Delta) {
	if s.entries == nil {
		s.entries = map[name]numbered{}
	}
	for _, block := range delta.Blocks() {
		entries, err := saved.ReadEntries(nil, block)
		if err != nil {
			panic(err)
		}
		for _, e := range entries {
			key := name{string(e.Group), string(e.Item)}
			if delete(s.entries, key); !e.Deleted {
				s.puts++
				s.entries[key] = numbered{e, s.puts}
			}
		}
	}
}

// All returns the entries in the order in which they were last put.
func (s *Store) All() []saved.Entry {
	var all []saved.Entry
	for _, e := range slices.SortedFunc(maps.Values(s.entries), func(a, b numbered) int { return cmp.Compare(a.put, b.put) }) {
		all = append(all, e.Entry)
	}
	return all
}

// Entries yields [Store.All] in short runs.
func (s *Store) Entries() saved.Entries {
	const run = 7
	return slices.Chunk(s.All(), run)
}
