package function

import "github.com/freshet-sql/freshet/internal/expr"

// cache keeps what was compiled from recent keys, for one goroutine. With a key that never
// changes, as a literal pattern does not, each use costs one comparison.
// Keys may come from data, so what the job's allowance has no room for is compiled anew at each use.
type cache[K comparable, V any] struct {
	compile   func(K) (V, error)
	weigh     func(K, V) (bytes int)
	allowance *expr.Allowance

	entries map[K]*cacheEntry[K, V]
	last    *cacheEntry[K, V]
	bytes   int
}

type cacheEntry[K comparable, V any] struct {
	key   K
	value V
	err   error
}

const (
	mostCached = 64
	// ownBytes is what a cache holds without the allowance, so that a greedy one cannot starve everyday patterns.
	ownBytes = 32 << 10
	// Estimates of what is compiled from a byte of a pattern, and of an instruction of a regular expression.
	bytesPerByte, bytesPerInstruction = 48, 256
)

func newCache[K comparable, V any](env *expr.Env, compile func(K) (V, error), weigh func(K, V) int) *cache[K, V] {
	c := &cache[K, V]{compile: compile, weigh: weigh, entries: map[K]*cacheEntry[K, V]{}}
	if env != nil {
		c.allowance = env.Compiled
	}
	return c
}

// newTextCache is [newCache] for values whose size follows their key's.
func newTextCache[V any](env *expr.Env, compile func(string) (V, error)) *cache[string, V] {
	return newCache(env, compile, func(key string, _ V) int { return bytesPerByte * len(key) })
}

// newPatternCache is [newCache] for patterns whose compiling and matching end with their job.
func newPatternCache[K comparable, V any](env *expr.Env, compile func(pattern K, stopped func() bool) (V, error), weigh func(K, V) int) *cache[K, V] {
	return newCache(env, func(pattern K) (compiled V, err error) {
		if env.Stopped() {
			return compiled, env.Lifetime.Err()
		}
		return compile(pattern, env.Stopped)
	}, weigh)
}

func (c *cache[K, V]) get(key K) (V, error) {
	if c.last != nil && c.last.key == key {
		return c.last.value, c.last.err
	}
	if c.last = c.entries[key]; c.last != nil {
		return c.last.value, c.last.err
	}
	value, err := c.compile(key)
	if c.makeRoom(c.weigh(key, value)) {
		c.last = &cacheEntry[K, V]{key, value, err}
		c.entries[key] = c.last
	}
	return value, err
}

func (c *cache[K, V]) makeRoom(bytes int) bool {
	if len(c.entries) < mostCached && c.resize(c.bytes+bytes) {
		return true
	}
	clear(c.entries)
	c.resize(0)
	return c.resize(bytes)
}

func (c *cache[K, V]) resize(bytes int) bool {
	fits := c.allowance.Take(max(bytes, ownBytes) - max(c.bytes, ownBytes))
	if fits {
		c.bytes = bytes
	}
	return fits
}
