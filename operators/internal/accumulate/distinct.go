package accumulate

import (
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// distinctValues is the values that each group has had for the same arguments of some calls.
// The calls share one table, and each keeps its own account in it, since each may have its own filter.
type distinctValues interface {
	// keepFirsts changes the feeds of its calls, so that a value has weight 1 at its first occurrence
	// in a group, -1 at the retraction of its last, and otherwise 0. Unless whole is set, it may leave rows out.
	keepFirsts(feeds []feed, whole bool)
	// replay sets the feeds of its calls to the values of some groups, as rows for other groups.
	replay(feeds []feed, groups, into []int32)
	clear(group int32)
	track(journal *state.Journal, groups state.Namer)
	Bytes() int
}

// sharing is the calls that have one table of distinct values, and the scratch of all such tables of a program.
type sharing struct {
	calls   []int
	layouts []vec.Layout // of the group, then of the arguments
	// sorts means that lists start out sorted: see [Program.sortDistinct].
	sorts bool

	key, restKey []*vec.Vector
	weights      [][]int32 // by position in calls
	wanted       []callSet
	rows, rest   []int32
	groups       []int32
}

// callSet has a bit for each position in [sharing.calls].
type callSet uint8

const mostSharing = 8

func newSharing(args []vec.Layout) *sharing {
	s := &sharing{layouts: append([]vec.Layout{vec.Int}, args...), weights: make([][]int32, mostSharing)}
	for _, layout := range s.layouts {
		s.key, s.restKey = append(s.key, &vec.Vector{Layout: layout}), append(s.restKey, &vec.Vector{})
	}
	return s
}

// entries is what both forms of [distinctValues] have: a number for each pair of a group and a value.
type entries struct {
	*sharing
	keys *state.Keys
	logs []*state.Log // by position in calls, if there are checkpoints
}

func newEntries(s *sharing) entries { return entries{sharing: s, keys: state.NewKeys(s.layouts)} }

// keyOf returns the columns that identify each row's entry.
func (s *sharing) keyOf(groups []int32, args []*vec.Vector) []*vec.Vector {
	owners := s.key[0]
	owners.Resize(len(groups))
	for row, group := range groups {
		owners.Ints[row] = int64(group)
	}
	return append(s.key[:1:1], args...)
}

func (e *entries) groupOf(entry int32) int32 { return int32(e.keys.Column(0).Int(entry)) }

// asRows is the rest of [distinctValues.replay], given the entries and the group that each goes to.
func (e *entries) asRows(feeds []feed, ids, targets []int32, count func(entry int32, call int) int32) {
	args := e.keys.Take(ids)[1:]
	for i, call := range e.calls {
		weights := make([]int32, len(ids))
		for row, entry := range ids {
			weights[row] = count(entry, i)
		}
		feeds[call] = feed{groups: targets, weights: weights, args: args}
	}
}

// trackCounts gives each call entries of its own, so that they do not depend on which calls share the table.
func (e *entries) trackCounts(
	journal *state.Journal, groups state.Namer, count func(entry int32, call int) int32, restore func(entry int32, call int, count int32),
) {
	for i, call := range e.calls {
		e.logs = append(e.logs, journal.Track(saved.Distinct(call), e.keys.Within(groups), state.Contents{
			Append: func(b []byte, entry int32) []byte { return saved.AppendInt(b, int64(count(entry, i))) },
			Read: func(r *saved.Reader, entry int32) {
				count := r.Int64()
				r.Require(count > 0)
				restore(entry, i, int32(count))
			},
		}))
	}
}

// unlog must come before an entry goes.
func (e *entries) unlog(entry int32) {
	for _, log := range e.logs {
		log.Remove(entry)
	}
}
