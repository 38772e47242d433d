package saved

// Shape describes a stateful operator well enough to tell whether its entries suit another.
type Shape struct {
	// ID tells it apart from the others of its job, and stays the same while the query's stateful operators do.
	ID string `json:"id"`
}
