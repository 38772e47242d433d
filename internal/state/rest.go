package state

// Rest drops the memory that is kept only for the next batch, and with it the last result of [Keys.Add] or [Keys.Find].
func (k *Keys) Rest() { k.hashes, k.ids, k.unsettled, k.repeats = nil, nil, nil, repeats{} }
