package jdbc

import (
	linked "container/list"
	"errors"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/vec"
)

// cachePolicy holds the options of a lookup's cache. A limit of zero is none.
type cachePolicy struct {
	on, keepMissing         bool
	mostRows                int64
	afterWrite, afterAccess time.Duration
}

func readCachePolicy(options *connectors.Options) cachePolicy {
	// The options that start with 'lookup.cache.' are Flink's older ones. They need no 'lookup.cache'.
	oldRows, oldTTL := options.Int("lookup.cache.max-rows", 0), options.Duration("lookup.cache.ttl", 0)
	_, chosen := options.Lookup("lookup.cache")
	p := cachePolicy{
		on:          options.Choice("lookup.cache", "NONE", "PARTIAL") == "PARTIAL" || !chosen && oldRows > 0 && oldTTL > 0,
		keepMissing: options.Bool("lookup.partial-cache.cache-missing-key", options.Bool("lookup.cache.caching-missing-key", true)),
		mostRows:    count(options, "lookup.partial-cache.max-rows", max(oldRows, 0)),
		afterWrite:  options.Duration("lookup.partial-cache.expire-after-write", oldTTL),
		afterAccess: options.Duration("lookup.partial-cache.expire-after-access", 0),
	}
	if p.on && p.mostRows == 0 && p.afterWrite == 0 && p.afterAccess == 0 {
		options.Refuse("lookup.cache", errors.New("it needs 'lookup.partial-cache.max-rows', '.expire-after-write' or '.expire-after-access'"))
	}
	return p
}

// cache keeps the answers that were used most recently, up to a number of rows. A nil cache keeps none.
type cache struct {
	cachePolicy
	entries map[string]*linked.Element
	recent  linked.List // of *answer, the latest first
	rows    int64
}

// answer is the packed rows of a packed key.
type answer struct {
	key         string
	rows        []byte
	count       int64
	asked, used time.Time
}

func (a *answer) weight() int64 { return max(a.count, 1) }

func newCache(policy cachePolicy) *cache {
	if !policy.on {
		return nil
	}
	return &cache{cachePolicy: policy, entries: map[string]*linked.Element{}}
}

func (c *cache) get(key string, now time.Time) (rows string, found bool) {
	if c == nil {
		return "", false
	}
	entry := c.entries[key]
	if entry == nil {
		return "", false
	}
	a := entry.Value.(*answer)
	if c.expired(a, now) {
		c.remove(entry)
		return "", false
	}
	a.used = now
	c.recent.MoveToFront(entry)
	return vec.View(a.rows), true
}

// put takes the answer for a key that get has not found.
func (c *cache) put(given answer, now time.Time) {
	if c == nil || given.count == 0 && !c.keepMissing || c.mostRows > 0 && given.weight() > c.mostRows {
		return
	}
	a := &answer{key: strings.Clone(given.key), rows: given.rows, count: given.count, asked: now, used: now}
	c.entries[a.key], c.rows = c.recent.PushFront(a), c.rows+a.weight()
	for c.mostRows > 0 && c.rows > c.mostRows || c.expired(c.recent.Back().Value.(*answer), now) {
		c.remove(c.recent.Back())
	}
}

func (c *cache) expired(a *answer, now time.Time) bool {
	return c.afterWrite > 0 && now.Sub(a.asked) >= c.afterWrite || c.afterAccess > 0 && now.Sub(a.used) >= c.afterAccess
}

func (c *cache) remove(entry *linked.Element) {
	a := c.recent.Remove(entry).(*answer)
	delete(c.entries, a.key)
	c.rows -= a.weight()
}
