package timeattr

import "github.com/freshet-sql/freshet/internal/paged"

// Bytes returns the memory that the timers take.
func (t *Timers) Bytes() int { return paged.SliceBytes(t.heap) }
