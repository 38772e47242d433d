package fed

// RetainsAll implements [dataflow.Retainer].
func (r *reader) RetainsAll() bool {
	r.table.timeline.Lock()
	defer r.table.timeline.Unlock()
	if l, ok := r.table.store.(*log); ok {
		return l.retention == forever && l.first == 0
	}
	return r.table.store != nil
}

func (r *reader) retell() {
	for batch := range r.table.store.batches() {
		r.feed.Retell(batch.Project(r.columns))
	}
}
