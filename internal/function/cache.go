package function

import "github.com/freshet-sql/freshet/internal/expr"

// cache keeps what was compiled from recent keys, for one goroutine. With a key that never
// changes, as a literal pattern does not, each use costs one comparison.
type cache[K comparable, V any] struct {
	compile func(K) (V, error)
	entries map[K]*cacheEntry[K, V]
	last    *cacheEntry[K, V]
}

type cacheEntry[K comparable, V any] struct {
	key   K
	value V
	err   error
}

const mostCached = 64

func newCache[K comparable, V any](compile func(K) (V, error)) *cache[K, V] {
	return &cache[K, V]{compile: compile, entries: map[K]*cacheEntry[K, V]{}}
}

// newPatternCache is [newCache] for patterns whose matches end with their job.
func newPatternCache[K comparable, V any](compile func(pattern K, stopped func() bool) (V, error), env *expr.Env) *cache[K, V] {
	return newCache(func(pattern K) (V, error) { return compile(pattern, env.Stopped) })
}

func (c *cache[K, V]) get(key K) (V, error) {
	if c.last != nil && c.last.key == key {
		return c.last.value, c.last.err
	}
	if c.last = c.entries[key]; c.last == nil {
		if len(c.entries) == mostCached {
			clear(c.entries)
		}
		value, err := c.compile(key)
		c.last = &cacheEntry[K, V]{key, value, err}
		c.entries[key] = c.last
	}
	return c.last.value, c.last.err
}
