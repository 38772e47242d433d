package state

import "github.com/freshet-sql/freshet/internal/vec"

// Lookup returns the number of one key, or None. It changes nothing, so several goroutines may call it at once.
func (k *Keys) Lookup(key []vec.Value) int32 {
	found := k.index.find(uint32(vec.HashValues(key)), func(id int32) bool {
		for i, column := range k.columns {
			if column.Get(id) != key[i] {
				return false
			}
		}
		return true
	})
	if found == nil {
		return None
	}
	return found.id()
}

// Holds reports whether a key of a retractable store has at least n rows that equal row.
func (r *Rows) Holds(key int32, row string, n int) bool {
	newest := r.Find(key, row)
	if newest == None {
		return false
	}
	for id := r.twins.At(newest).next; n > 1 && id != newest; id = r.twins.At(id).next {
		n--
	}
	return n <= 1
}
