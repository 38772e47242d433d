package function

import (
	cryptorand "crypto/rand"
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/vec"
)

// generator is the one that java.util.Random specifies, so that a seed gives the numbers that it does in Flink.
type generator uint64

const (
	generatorFactor = 0x5deece66d
	generatorBits   = 48
)

func seeded(seed int64) generator { return generator(seed) ^ generatorFactor }

func (g *generator) next(bits int) int64 {
	*g = (*g*generatorFactor + 11) % (1 << generatorBits)
	return int64(*g >> (generatorBits - bits))
}

// random binds a function that has a seed first if it has that many arguments.
// A literal seed starts a sequence, and any other starts afresh on each row.
func random(seededArity int, draw func(*row, *generator) (vec.Value, error)) binder {
	return func(c *call) (expr.Expr, error) {
		hasSeed := len(c.args) == seededArity
		var seed vec.Value
		if hasSeed {
			seed, _ = constant(c.args[0])
		}
		return direct(strict|volatile, perRowWith(func(*expr.Env) rowFunc {
			g := seeded(seed.Int())
			if !hasSeed {
				g = seeded(rand.Int64())
			}
			return func(r *row) (vec.Value, error) {
				if hasSeed && seed.IsNull() {
					g = seeded(r.int(0))
				}
				return draw(r, &g)
			}
		}))(c)
	}
}

func nextDouble(_ *row, g *generator) (vec.Value, error) {
	high := g.next(26)
	return vec.FloatValue(float64(high<<27+g.next(27)) / (1 << 53)), nil
}

func nextInteger(r *row, g *generator) (vec.Value, error) {
	bound := r.int(len(r.args) - 1)
	switch {
	case bound < 1 || bound > math.MaxInt32:
		return vec.Null, fmt.Errorf("the bound must be a positive INT, not %d", bound)
	case bound&(bound-1) == 0:
		return vec.IntValue(bound * g.next(31) >> 31), nil
	}
	for {
		// The last, incomplete run of remainders would favour the small ones.
		if drawn := g.next(31); drawn-drawn%bound+bound-1 <= math.MaxInt32 {
			return vec.IntValue(drawn % bound), nil
		}
	}
}

func randomUUID(r *row) (vec.Value, error) {
	var id [16]byte
	_, _ = cryptorand.Read(id[:]) // documented never to fail
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	built := hex.AppendEncode(r.arena.Begin(), id[:4])
	for _, group := range [...][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
		built = hex.AppendEncode(append(built, '-'), group)
	}
	return r.finish(built)
}
