package state

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestIndexAgreesWithAMap(t *testing.T) {
	const full = fullSegmentBuckets * bucketSlots
	for name, c := range map[string]struct {
		entries  int
		hash     func(*rand.Rand) uint32
		segments int // at least
	}{
		"uniform hashes split evenly":        {4 * full, (*rand.Rand).Uint32, 8},
		"a common prefix splits one way":     {full, func(r *rand.Rand) uint32 { return r.Uint32() >> 3 }, 16},
		"equal hashes wrap around the slots": {500, func(r *rand.Rand) uint32 { return -r.Uint32N(20) }, 1},
		"more pass a bucket than it counts":  {1000, func(*rand.Rand) uint32 { return 0 }, 1},
	} {
		t.Run(name, func(t *testing.T) {
			random, x := rand.New(rand.NewPCG(1, 2)), newIndex()
			hashes, gone := make([]uint32, c.entries), map[int32]bool{}
			for id := range int32(c.entries) {
				hashes[id] = c.hash(random)
				x.insert(hashes[id], id)
				if victim := random.Int32N(id + 1); random.IntN(5) == 0 && !gone[victim] {
					x.remove(hashes[victim], victim)
					gone[victim] = true
				}
			}
			for id := range int32(c.entries) {
				if found := x.find(hashes[id], func(other int32) bool { return other == id }) != nil; found == gone[id] {
					require.Fail(t, "wrong membership", "entry %d: found %t", id, found)
				}
			}
			assert.GreaterOrEqual(t, len(x.directory), c.segments)
			for _, s := range x.directory {
				assert.LessOrEqual(t, len(s.buckets), fullSegmentBuckets)
			}
		})
	}
}
