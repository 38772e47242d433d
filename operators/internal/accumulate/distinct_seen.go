package accumulate

import (
	"slices"

	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// seenValues is [distinctValues] for an insert-only input. It keeps a bit for each call that has seen a value.
type seenValues struct {
	entries
	seen paged.Array[callSet]
	// Entries go only with their whole group, so its list needs links one way. They are numbers plus one.
	heads  paged.Array[listHead] // by group
	links  paged.Array[int32]
	recent *recentValues
}

type listHead struct {
	first int32
	// indexed means that the table finds the group's entries, and that the newest is first. Otherwise they are sorted.
	indexed bool
}

func (s *seenValues) count(entry int32, call int) int32 { return int32(*s.seen.At(entry) >> call & 1) }

func (s *seenValues) keepFirsts(feeds []feed, whole bool) {
	in := feeds[s.calls[0]]
	s.findWanted(feeds)
	s.findCandidates(in)
	rows, groups, args := s.rows, vec.Resized(s.groups, len(s.rows)), s.key[1:]
	for i, row := range rows {
		groups[i], s.wanted[i] = in.groups[row], s.wanted[row]
	}
	for i, arg := range args {
		arg.Gather(in.args[i], rows)
	}
	s.groups = groups
	firsts := s.wanted[:len(rows)]
	s.mark(s.keyOf(groups, args), groups, firsts)
	for i, call := range s.calls {
		weights := vec.Resized(s.weights[i], len(in.groups))
		if s.weights[i] = weights; whole {
			clear(weights)
			for at, row := range rows {
				weights[row] = int32(firsts[at] >> i & 1)
			}
			feeds[call].weights = weights
			continue
		}
		for at, calls := range firsts {
			weights[at] = int32(calls >> (i % mostSharing) & 1)
		}
		feeds[call] = feed{groups: groups, weights: weights[:len(rows)], args: args}
	}
}

// findWanted sets wanted to the calls that take each row.
func (s *seenValues) findWanted(feeds []feed) {
	wanted := vec.Resized(s.wanted, len(feeds[s.calls[0]].groups))
	clear(wanted)
	for i, call := range s.calls {
		bit := callSet(1) << i
		for row, weight := range feeds[call].weights[:len(wanted)] {
			wanted[row] |= bit & callSet(-weight)
		}
	}
	s.wanted = wanted
}

// findCandidates sets rows to those that some call takes, and may not have seen.
func (s *seenValues) findCandidates(in feed) {
	if s.recent == nil && len(in.groups) >= leastForRecent && len(in.args) == 1 && in.args[0].Layout == vec.Int {
		s.recent = new(recentValues)
	}
	// The cache would take a NULL for the number that lies under it.
	if s.recent != nil && !s.wantsNull(in.args[0]) {
		s.recent.dropSeen(s.wanted, in.groups, in.args[0].Ints)
	}
	rows, count := vec.Resized(s.rows, len(s.wanted)), 0
	for row, calls := range s.wanted {
		rows[count] = int32(row)
		count += int(vec.Bit(calls != 0))
	}
	s.rows = rows[:count]
}

func (s *seenValues) wantsNull(values *vec.Vector) bool {
	for row, null := range values.Nulls {
		if null && s.wanted[row] != 0 {
			return true
		}
	}
	return false
}

// mark notes that calls have seen some rows, and leaves in calls only those that had not.
func (s *seenValues) mark(key []*vec.Vector, groups []int32, calls []callSet) {
	if len(groups) == 0 {
		return
	}
	s.grow(slices.Max(groups), len(groups))
	if !s.sorts {
		for row, entry := range s.keys.Add(key, len(groups)) {
			s.link(entry, groups[row])
			calls[row] = s.see(entry, calls[row])
		}
		return
	}
	rest := s.markSorted(key, groups, calls)
	for i, column := range s.restKey {
		column.Gather(key[i], rest)
	}
	for i, entry := range s.keys.Add(s.restKey, len(rest)) {
		row := rest[i]
		s.link(entry, groups[row])
		calls[row] = s.see(entry, calls[row])
	}
}

// grow makes room for a group, and for some more entries.
func (s *seenValues) grow(group int32, more int) {
	s.heads.Grow(int(group) + 1)
	s.seen.Grow(s.keys.Bound() + more)
	s.links.Grow(s.keys.Bound() + more)
}

// link puts an entry from the index into its group's list, if it is new.
func (s *seenValues) link(entry, group int32) {
	if *s.seen.At(entry) == 0 {
		head := s.heads.At(group)
		*s.links.At(entry), *head = head.first, listHead{entry + 1, true}
	}
}

// see returns those of some calls that had not seen an entry.
func (s *seenValues) see(entry int32, calls callSet) callSet {
	seen := s.seen.At(entry)
	calls &^= *seen
	*seen |= calls
	for call, log := range s.logs {
		if calls>>call&1 != 0 {
			log.Change(entry)
		}
	}
	return calls
}

// appendEntries appends those of a group, from the end of its list.
func (s *seenValues) appendEntries(ids []int32, group int32) []int32 {
	if int(group) >= s.heads.Len() {
		return ids
	}
	start := len(ids)
	for next := s.heads.At(group).first; next != 0; next = *s.links.At(next - 1) {
		ids = append(ids, next-1)
	}
	slices.Reverse(ids[start:])
	return ids
}

func (s *seenValues) clear(group int32) {
	if int(group) >= s.heads.Len() {
		return
	}
	head := s.heads.At(group)
	for next := head.first; next != 0; next = *s.links.At(next - 1) {
		entry := next - 1
		if *s.seen.At(entry) = 0; s.recent != nil {
			s.recent.forget(group, s.keys.Column(1).Get(entry).Int())
		}
		if s.unlog(entry); head.indexed {
			s.keys.Delete(entry)
		} else {
			s.keys.Discard(entry)
		}
	}
	*head = listHead{}
}

func (s *seenValues) replay(feeds []feed, groups, into []int32) {
	var ids, targets []int32
	for i, group := range groups {
		for ids = s.appendEntries(ids, group); len(targets) < len(ids); {
			targets = append(targets, into[i])
		}
	}
	s.asRows(feeds, ids, targets, s.count)
}

func (s *seenValues) track(journal *state.Journal, groups state.Namer) {
	s.trackCounts(journal, groups, s.count, func(entry int32, call int, _ int32) {
		s.grow(s.groupOf(entry), 0)
		s.link(entry, s.groupOf(entry))
		*s.seen.At(entry) |= 1 << call
	})
}

// recentValues is a cache of the integers that groups have seen lately. In a stream most values are hot or
// recent, and it tells those from new ones several times faster than the table. A miss costs only time.
type recentValues [1 << recentBits]recentValue

type recentValue struct {
	value int64
	group int32
	seen  callSet
}

const (
	recentBits = 11
	// leastForRecent is the length of a batch that shows the cache to be worth its memory.
	leastForRecent = 256
)

func (r *recentValues) at(group int32, value int64) *recentValue {
	return &r[(uint64(value)+uint64(group)<<32)*vec.GoldenRatio>>(64-recentBits)]
}

// dropSeen takes from wanted the calls that are known to have seen each row. The others must then be told of it.
func (r *recentValues) dropSeen(wanted []callSet, groups []int32, values []int64) {
	groups, values = groups[:len(wanted)], values[:len(wanted)]
	for row, calls := range wanted {
		group, value := groups[row], values[row]
		cached := r.at(group, value)
		seen := cached.seen & -callSet(vec.Bit(cached.value^value|int64(cached.group^group) == 0))
		*cached, wanted[row] = recentValue{value, group, seen | calls}, calls&^seen
	}
}

func (r *recentValues) forget(group int32, value int64) { r.at(group, value).seen = 0 }
