package gofunc

import (
	"container/list"
	"sync"
	"time"
)

// cache keeps the answers that were used most recently. It is safe for concurrent use, and a nil cache keeps none.
type cache struct {
	size int
	ttl  time.Duration // 0 for no limit

	mu      sync.Mutex
	entries map[question]*list.Element
	recent  list.List // of answer, the latest first
}

// question is a packed key, and the columns in which it and its rows are encoded.
type question struct{ columns, key string }

type answer struct {
	question
	rows  string
	asked time.Time
}

func (c *cache) get(q question, now time.Time) (rows string, found bool) {
	if c == nil {
		return "", false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.entries[q]
	if entry == nil {
		return "", false
	}
	kept := entry.Value.(answer)
	if c.ttl > 0 && now.Sub(kept.asked) >= c.ttl {
		c.remove(entry)
		return "", false
	}
	c.recent.MoveToFront(entry)
	return kept.rows, true
}

func (c *cache) put(a answer) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if rival := c.entries[a.question]; rival != nil {
		if rival.Value.(answer).asked.After(a.asked) {
			return // a slow answer must not replace a fresher one
		}
		c.remove(rival)
	}
	if c.entries[a.question] = c.recent.PushFront(a); c.recent.Len() > c.size {
		c.remove(c.recent.Back())
	}
}

func (c *cache) remove(entry *list.Element) {
	delete(c.entries, c.recent.Remove(entry).(answer).question)
}
