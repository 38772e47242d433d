package calc

func (r *remember) StateBytes() int {
	size := r.rows.Bytes()
	for _, column := range r.values {
		size += column.Bytes()
	}
	return size
}
