package vec

import (
	"iter"

	"github.com/freshet-sql/freshet/changelog"
)

// BatchText is how many bytes of strings make a batch full, however few its rows.
const BatchText = 4 << 20

// Weight returns how many rows of a queue's capacity some rows take, given the bytes of their strings.
func Weight(rows, text int) int { return max(rows, text/(BatchText/BatchSize)) }

// TextBytes is [Vector.TextBytes] for all columns.
func (b *Batch) TextBytes() (size int) {
	for _, column := range b.Columns {
		size += column.TextBytes()
	}
	return size
}

// Weigh returns [Batch.TextBytes], or some more as long as that is within [BatchText].
func (b *Batch) Weigh() int {
	if b.MostText > 0 && b.MostText <= BatchText {
		return b.MostText
	}
	return b.TextBytes()
}

// Pieces cuts a batch each time that it has reached [BatchText], but never between the halves of an update.
func (b *Batch) Pieces() iter.Seq[*Batch] {
	return func(yield func(*Batch) bool) {
		start, text := 0, 0
		for row := range b.Len {
			for _, column := range b.Columns {
				if column.Layout == String {
					text += len(column.Strings[row])
				}
			}
			if row+1 < b.Len && (text < BatchText || b.Kind(row) == changelog.UpdateBefore) {
				continue
			}
			if !yield(b.Slice(start, row+1)) {
				return
			}
			start, text = row+1, 0
		}
	}
}
