package state

import "github.com/freshet-sql/freshet/internal/paged"

// Each store tells the memory that it holds, in use or spare, without looking at its contents.

func (t *texts) bytes() int {
	return t.space + t.places.Bytes() + paged.SliceBytes(t.pages) + t.numbers.Bytes()
}

func (x *index) bytes() int { return paged.BytesOf[bucket](x.buckets) + paged.SliceBytes(x.directory) }

// Bytes returns the memory that the column holds.
func (c *Column) Bytes() int {
	return c.words.Bytes() + c.wides.Bytes() + c.texts.bytes() + c.nulls.Bytes()
}

// Bytes returns the memory that the keys hold.
func (k *Keys) Bytes() int {
	size := k.index.bytes() + k.numbers.Bytes() + paged.SliceBytes(k.free) + k.log.bytes() +
		paged.SliceBytes(k.hashes) + paged.SliceBytes(k.ids) + paged.SliceBytes(k.unsettled) + k.repeats.bytes()
	for _, column := range k.columns {
		size += paged.BytesOf[Column](1) + column.Bytes()
	}
	return size
}

// Bytes returns the memory that the lists hold.
func (l *Lists) Bytes() int { return l.ends.Bytes() + l.links.Bytes() }

// Bytes returns the memory that the rows hold.
func (r *Rows) Bytes() int {
	size := r.lists.Bytes() + r.texts.bytes() + r.numbers.Bytes() + r.log.bytes() + r.twins.Bytes()
	if r.index != nil {
		size += r.index.bytes()
	}
	return size
}

// Bytes returns the memory that the table holds.
func (t *Table) Bytes() int { return t.keys.Bytes() + t.rows.bytes() }

// Bytes returns the memory that following the numbers takes.
func (e *Expiry) Bytes() int {
	if e == nil {
		return 0
	}
	return e.queue.Bytes() + e.deadlines.Bytes()
}

// Bytes estimates the memory that the sets hold.
func (o *Ordered) Bytes() int { return o.sets.Bytes() + ItemBytes(o.items) }

// ItemBytes estimates the memory of n items in growing slices or tree nodes, which are two thirds full on average.
func ItemBytes(n int) int { return paged.BytesOf[Item](n) * 3 / 2 }

// Bytes returns the memory that the sums hold.
func (n *Net) Bytes() int {
	size := n.rows.Bytes() + n.weights.Bytes()
	if n.keys != nil {
		size += n.keys.Bytes()
	}
	return size
}

// Bytes returns the memory of the journal's own logs, for an owner whose stores do not count theirs.
func (j *Journal) Bytes() (size int) {
	if j != nil {
		for _, l := range j.logs {
			size += l.bytes()
		}
	}
	return size
}
