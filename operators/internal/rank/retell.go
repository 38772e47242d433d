package rank

// Retell implements [dataflow.Reteller].
func (k *keepBest) Retell() error {
	for key := range int32(k.keys.Bound()) {
		if k.keys.Has(key) {
			k.replace("", k.best.Text(key), 1)
		}
	}
	k.out.Flush()
	return nil
}

// Retell implements [dataflow.Reteller].
func (t *topN) Retell() error {
	for key := range int32(t.keys.Bound()) {
		t.show(nil, t.leaders.At(key).items)
	}
	t.out.Flush()
	return nil
}
