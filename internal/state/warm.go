package state

import (
	"runtime"

	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Warm brings the values of some numbers into the cache. It skips [None].
func (c *Column) Warm(ids []int32) {
	c.words.Warm(ids)
	c.wides.Warm(ids)
	c.nulls.Warm(ids)
	c.texts.warm(ids)
}

// Warm brings the times of some numbers into the cache.
func (e *Expiry) Warm(ids []int32) {
	if e != nil {
		e.deadlines.Warm(ids)
	}
}

func (t *texts) warm(ids []int32) {
	if t.space <= paged.StaysCached {
		return
	}
	t.places.Warm(ids)
	var sum byte
	for _, id := range ids {
		if uint(id) >= uint(t.places.Len()) {
			continue
		}
		if text := t.get(id); text != "" {
			sum += text[0] + text[len(text)-1]
		}
	}
	runtime.KeepAlive(sum)
}

// Warm brings the strings of some rows that are about to be stored into the cache.
func (c *Codec) Warm(columns []*vec.Vector, rows []int32) {
	var sum byte
	for _, i := range c.texts {
		texts := columns[i].Strings
		for _, row := range rows {
			if text := texts[row]; text != "" {
				sum += text[0] + text[len(text)-1]
			}
		}
	}
	runtime.KeepAlive(sum)
}
