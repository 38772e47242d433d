package dataflow

import "github.com/freshet-sql/freshet/internal/saved"

// Keeper is an operator whose state goes into checkpoints. Its stage has a [Stage.Shape].
type Keeper interface {
	// Save writes what has changed since the last Save or Restore. It follows [EpochEnder.EndEpoch].
	// The operator waits for it, so its time should go by the changes rather than by the state.
	Save(*saved.Delta) error
	// Restore takes this instance's share of what was saved by an operator of a shape that suits it.
	// It comes before [Opener.Open], with [Context.Watermark] as it was, and must emit nothing.
	// The operator asks anew to be woken.
	Restore(from *saved.Shape, entries saved.Entries) error
}

// Checkpointed reports whether [Keeper.Save] will be called. If not, an operator need not follow its changes.
func (c *Context) Checkpointed() bool { return c.task.job.config.Checkpointed }
