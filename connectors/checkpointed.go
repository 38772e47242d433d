package connectors

// CheckpointedFeed may be implemented by a [Feed]. A source needs it if its system
// keeps something for each reader, such as a replication slot.
type CheckpointedFeed interface {
	Feed
	// ID is empty if the query is not checkpointed, so that no other process will resume it. Otherwise it is
	// like [Recovery.ID]: the same for this reader at every start from the same storage, and unlike any other's.
	ID() string
}
