package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// ID implements [connectors.CheckpointedFeed]. It stands for all that the reader serves: a view that is
// dropped and declared again gets a new reader, while the old one may still be serving other views.
func (r *reader) ID() string {
	if r.checkpoints == nil {
		return ""
	}
	served := make([]string, len(r.taps))
	for i, t := range r.taps {
		owner := t.run.job.stateName()
		served[i] = fmt.Sprintf("%v %q %q", owner.Kind, owner.Name, t.stateName())
	}
	slices.Sort(served)
	id := sha256.Sum256(fmt.Appendf(nil, "%s %q", r.checkpoints.store.ID(), served))
	return hex.EncodeToString(id[:10])
}
