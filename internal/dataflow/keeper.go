package dataflow

import "github.com/freshet-sql/freshet/internal/saved"

// Keeper is an operator whose state goes into checkpoints. Its stage has a [Stage.Shape].
type Keeper interface {
	// Save writes what has changed since the last Save or Restore. It follows [EpochEnder.EndEpoch].
	// At the end of input only a sink is saved.
	// The operator waits for it, so its time should go by the changes rather than by the state.
	Save(*saved.Delta) error
	// Restore takes this instance's share of what was saved by an operator of a shape that suits it.
	// It comes before [Opener.Open], with [Context.Watermark] as it was, and must emit nothing.
	// The operator asks anew to be woken.
	Restore(from *saved.Shape, entries saved.Entries) error
}

// Checkpointed reports whether [Keeper.Save] will be called. If not, an operator need not follow its changes.
func (c *Context) Checkpointed() bool { return c.task.job.config.Checkpointed }

// SavePending reports whether a checkpoint has been cut whose barrier has not yet come here.
func (c *Context) SavePending() bool { return c.task.job.saveAt.Load() > c.task.savedAt }

// Saving reports whether the epoch that is ending is that of a checkpoint.
func (c *Context) Saving() bool { return c.task.epoch.Number == c.task.job.saveAt.Load() }

// Publisher is a sink that shows its rows only once a checkpoint holds them.
type Publisher interface {
	// Publish is told that all it saved up to the end of an epoch is durable.
	Publish(epoch int64) error
}
