package filesystem

import (
	"iter"
	"path/filepath"

	"github.com/freshet-sql/freshet/internal/vec"
)

// router sorts rows into the folders of their partitions.
type router struct {
	*table
	key []byte
	// groups finds the rows of the batch in hand by their packed partition values.
	groups  map[string]*group
	order   []*group
	differs []bool
}

type group struct {
	folder string
	rows   []int32
}

// split yields each partition's folder with its rows, less the partition columns.
func (r *router) split(b *vec.Batch) iter.Seq2[string, *vec.Batch] {
	return func(yield func(string, *vec.Batch) bool) {
		if b.Len == 0 {
			return
		}
		r.gather(b)
		stored := b.Project(r.stored)
		for _, g := range r.order {
			rows := stored
			if len(r.order) > 1 {
				rows = stored.Take(g.rows)
			}
			if !yield(g.folder, rows) {
				return
			}
		}
	}
}

// mostGroups bounds the memory for partitions that are no longer written to.
const mostGroups = 4096

func (r *router) gather(b *vec.Batch) {
	for _, g := range r.order {
		g.rows = g.rows[:0]
	}
	if r.order = r.order[:0]; r.groups == nil || len(r.groups) > mostGroups {
		r.groups = map[string]*group{}
	}
	keys := b.Pick(r.PartitionKeys)
	r.differs = vec.Resized(r.differs, b.Len)
	clear(r.differs)
	for _, key := range keys {
		markDifferences(r.differs, key)
	}
	var g *group
	for row, differs := range r.differs {
		if row == 0 || differs {
			if g = r.groupOf(keys, row); len(g.rows) == 0 {
				r.order = append(r.order, g)
			}
		}
		g.rows = append(g.rows, int32(row))
	}
}

// markDifferences marks each row whose key is not that of the row before.
func markDifferences(differs []bool, key *vec.Vector) {
	if key.Layout == vec.String && !key.HasNulls() {
		for row := 1; row < len(differs); row++ {
			if key.Strings[row] != key.Strings[row-1] {
				differs[row] = true
			}
		}
		return
	}
	for row := 1; row < len(differs); row++ {
		if key.Get(row) != key.Get(row-1) {
			differs[row] = true
		}
	}
}

func (r *router) groupOf(keys []*vec.Vector, row int) *group {
	r.key = r.key[:0]
	for _, key := range keys {
		r.key = vec.AppendItem(r.key, key.Get(row))
	}
	g := r.groups[string(r.key)]
	if g == nil {
		g = &group{folder: filepath.Clean(r.path)}
		for i, key := range keys {
			g.folder = filepath.Join(g.folder, r.partitionFolder(&r.Columns[r.PartitionKeys[i]], key.Get(row)))
		}
		r.groups[string(r.key)] = g
	}
	return g
}
