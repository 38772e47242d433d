package aggregate

import "github.com/freshet-sql/freshet/internal/paged"

func (g *groups) StateBytes() int {
	return g.keys.Bytes() + g.set.Bytes() + g.expiry.Bytes()
}

func (f *folding) StateBytes() int {
	size := f.groups.StateBytes() + f.marked.Bytes() + paged.SliceBytes(f.touched) + paged.SliceBytes(f.existed)
	for _, column := range f.before {
		size += column.SlotBytes()
	}
	return size
}
