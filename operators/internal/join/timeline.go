package join

import (
	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// timelines keeps the rows of each key in order of time, and those of one time in order of arrival.
//
// Each key has a treap whose nodes are numbers in one flat array. So a key with a single row costs
// no allocation, and one with a million finds any time in a few dozen steps.
type timelines struct {
	rows    state.Rows
	roots   paged.Array[entryID] // by key
	entries paged.Array[entry]
	added   uint64
}

// entryID is the number of a row plus one, so that zero stands for none.
type entryID int32

type entry struct {
	time           int64
	earlier, later entryID
	priority       uint32
	marks
}

// marks is what the owner notes of a row.
type marks struct {
	kind changelog.Kind
	// settled means that nothing is to be done when the row goes.
	settled bool
}

func (t *timelines) len() int { return t.rows.Len() }

// at returns an entry. It is valid until the next add.
func (t *timelines) at(id entryID) *entry { return t.entries.At(int32(id)) }

func (t *timelines) row(id entryID) string { return t.rows.Get(int32(id) - 1) }

func (t *timelines) root(key int32) *entryID {
	t.roots.Grow(int(key) + 1)
	return t.roots.At(key)
}

func (t *timelines) has(key int32) bool { return *t.root(key) != 0 }

// add stores a copy of a row.
func (t *timelines) add(key int32, time int64, row string, noted marks) {
	t.enter(entryID(t.rows.Add(0, row)+1), key, time, noted)
}

// addEncoded is add for a row of a batch.
func (t *timelines) addEncoded(key int32, time int64, codec *state.Codec, batch *vec.Batch, row int, noted marks) {
	t.enter(entryID(t.rows.AddEncoded(0, codec, batch.Columns, row)+1), key, time, noted)
}

func (t *timelines) enter(id entryID, key int32, time int64, noted marks) {
	t.file(id, key, time)
	t.at(id).marks = noted
}

// settle notes that a row has found a partner.
func (t *timelines) settle(id entryID) {
	if e := t.at(id); !e.settled {
		e.settled = true
		t.rows.Changed(int32(id) - 1)
	}
}

// file gives a row that is in rows its place, after any others of that time.
func (t *timelines) file(id entryID, key int32, time int64) {
	t.entries.Grow(int(id) + 1)
	t.added++
	added, link := t.at(id), t.root(key)
	*added = entry{time: time, priority: uint32(vec.Mix(t.added, 0)), marks: added.marks}
	for *link != 0 && t.at(*link).priority >= added.priority {
		link = t.at(*link).towards(time)
	}
	// The subtree whose place the entry takes is split between its two sides.
	rest, earlier, later := *link, &added.earlier, &added.later
	for *link = id; rest != 0; {
		if e := t.at(rest); e.time <= time {
			*earlier, earlier, rest = rest, &e.later, e.later
		} else {
			*later, later, rest = rest, &e.earlier, e.earlier
		}
	}
	*earlier, *later = 0, 0
}

func (e *entry) towards(time int64) *entryID {
	if e.time <= time {
		return &e.later
	}
	return &e.earlier
}

// first returns the link to a key's earliest entry, or nil. A link is valid until the next change.
func (t *timelines) first(key int32) (found *entryID) {
	for link := t.root(key); *link != 0; link = &t.at(*link).earlier {
		found = link
	}
	return found
}

// asOf returns the link to a key's last entry at or before a time, or nil.
func (t *timelines) asOf(key int32, time int64) (found *entryID) {
	for link := t.root(key); *link != 0; link = t.at(*link).towards(time) {
		if t.at(*link).time <= time {
			found = link
		}
	}
	return found
}

// remove takes out the entry at a link, and returns its row.
func (t *timelines) remove(link *entryID) string {
	row, earlier, later := t.row(*link), t.at(*link).earlier, t.at(*link).later
	t.rows.Remove(0, int32(*link)-1)
	for earlier != 0 && later != 0 {
		if a, b := t.at(earlier), t.at(later); a.priority >= b.priority {
			*link, link, earlier = earlier, &a.later, a.later
		} else {
			*link, link, later = later, &b.earlier, b.earlier
		}
	}
	*link = max(earlier, later)
	return row
}

// between visits in order the entries under id whose times lie from one time to another, both included.
func (t *timelines) between(id entryID, from, to int64, visit func(entryID)) {
	for id != 0 {
		switch e := t.at(id); {
		case e.time < from:
			id = e.later
		case e.time > to:
			id = e.earlier
		default:
			t.between(e.earlier, from, to, visit)
			visit(id)
			id = e.later
		}
	}
}
