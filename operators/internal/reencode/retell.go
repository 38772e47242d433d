package reencode

// Retell implements [dataflow.Reteller].
func (n *normalize) Retell() error {
	for batch := range n.table.Batches() {
		n.host.EmitAll(batch)
	}
	return nil
}
