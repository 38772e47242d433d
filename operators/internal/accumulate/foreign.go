package accumulate

import (
	"unsafe"

	"github.com/freshet-sql/freshet/internal/gofunc"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// foreign is an aggregate function that the host wrote in Go. After an error it calls that no more.
type foreign struct {
	folder  *gofunc.Folder
	groups  paged.Array[*foreignGroup] // nil for a group without rows
	bytes   int
	err     error
	journal *state.Journal
}

type foreignGroup struct {
	state gofunc.Accumulator
	rows  int64
	// result stands until the next change, so that it is retracted as it was shown even if Result
	// would now say otherwise, as one that ranges over a map may.
	result    vec.Value
	hasResult bool
	changes   uint32
	bytes     int
}

// remeasured is how many changes pass between estimates of a group's size, which cost more than a change.
const remeasured = 16

func (f *foreign) grow(bound int) { f.groups.Grow(bound) }

func (f *foreign) open(group int32) *foreignGroup {
	place := f.groups.At(group)
	if *place == nil {
		*place = &foreignGroup{state: f.folder.New()}
	}
	return *place
}

func (f *foreign) add(group int32, args []*vec.Vector, row int, weight int64) {
	switch {
	case f.err != nil || f.folder.Skips(args, row):
	case weight > 0:
		g := f.open(group)
		f.err = f.folder.Add(g.state, args, row)
		f.changed(g, 1)
	case *f.groups.At(group) != nil:
		g := *f.groups.At(group)
		f.err = f.folder.Retract(g.state, args, row)
		if f.changed(g, -1); g.rows == 0 {
			f.clear(group)
		}
	}
}

func (f *foreign) changed(g *foreignGroup, rows int64) {
	g.rows, g.result, g.hasResult = g.rows+rows, vec.Null, false
	if g.changes++; rows > 1 || g.changes%remeasured == 0 || g.changes&(g.changes-1) == 0 {
		f.measure(g)
	}
}

func (f *foreign) measure(g *foreignGroup) {
	size := int(unsafe.Sizeof(*g)) + f.folder.Size(g.state)
	f.bytes, g.bytes = f.bytes+size-g.bytes, size
}

func (f *foreign) value(group int32) (vec.Value, error) {
	g := *f.groups.At(group)
	if g == nil || f.err != nil {
		return vec.Null, f.err
	}
	if !g.hasResult {
		g.result, f.err = f.folder.Result(g.state)
		g.hasResult = true
	}
	return g.result, f.err
}

func (f *foreign) merge(into int32, from accumulator, group int32) {
	if part := *from.(*foreign).groups.At(group); part != nil && f.err == nil {
		g := f.open(into)
		f.err = f.folder.Merge(g.state, part.state)
		f.changed(g, part.rows)
	}
}

func (f *foreign) clear(group int32) {
	if place := f.groups.At(group); *place != nil {
		f.bytes, *place = f.bytes-(*place).bytes, nil
	}
}

func (f *foreign) Bytes() int { return f.groups.Bytes() + f.bytes }

func (f *foreign) track(at place) { f.journal = at.journal }

// appendCell writes the number of rows, the result if one stands, and then the accumulator as package gostate does.
func (f *foreign) appendCell(b []byte, group int32) []byte {
	g := *f.groups.At(group)
	if g == nil {
		return b
	}
	b, err := f.folder.Append(saved.AppendValue(saved.AppendBool(saved.AppendInt(b, g.rows), g.hasResult), g.result), g.state)
	f.journal.Fail(err)
	return b
}

func (f *foreign) readCell(r *saved.Reader, group int32) {
	g := f.open(group)
	g.rows, g.hasResult, g.result = r.Int64(), r.Bool(), r.ValueOf(vec.LayoutOf(f.folder.Type())).Clone()
	if r.Require(g.rows > 0); r.Err() == nil {
		f.journal.Fail(f.folder.Decode(r.Rest(), g.state))
	}
	f.measure(g)
}

// fault returns the first error of a Go function, which add and merge cannot return themselves.
func (s *Set) fault() error {
	for _, a := range s.accumulators {
		if f, ok := a.(*foreign); ok && f.err != nil {
			return f.err
		}
	}
	return nil
}
