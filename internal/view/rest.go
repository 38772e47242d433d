package view

// Rest implements dataflow.Rester. Readers use none of what it drops.
func (w *writer) Rest() {
	keys := w.table.keys
	if keys.hashes, keys.ids, keys.slots.moving = nil, nil, nil; len(w.held) == 0 {
		w.held = nil
	}
}
