// Package saved is the logical form in which state goes into checkpoints: entries of keys and values
// that depend on no memory layout, hash seed or parallelism.
package saved

import (
	"encoding/binary"
	"errors"
	"iter"
	"slices"
)

// ErrMalformed is for bytes that no release has written.
var ErrMalformed = errors.New("malformed state")

// Entry is one fact of an operator's state. Group and Item together identify it.
type Entry struct {
	// Group holds the values by which the operator's input is partitioned, each by [AppendValue].
	// The entry is restored to the instance that gets such rows, or if it is empty, to every instance.
	Group []byte
	Item  []byte
	Value []byte
	// Deleted marks the removal of an entry. A restore yields none of these.
	Deleted bool
}

// Entries yields all the entries of some state a run at a time, in the order in which they were last put.
// A run and its bytes are valid only until the next.
type Entries = iter.Seq[[]Entry]

// Delta is what has changed in some state since it was last saved or restored. The zero value is no change.
type Delta struct {
	blocks [][]byte
	count  int
	whole  bool
}

// A block is filled to about blockSize, so that a large delta is never copied to grow.
const blockSize = 256 << 10

// Put adds or replaces an entry. It copies the bytes.
func (d *Delta) Put(group, item, value []byte) { d.Add(Entry{Group: group, Item: item, Value: value}) }

// Delete removes an entry, if there is one.
func (d *Delta) Delete(group, item []byte) { d.Add(Entry{Group: group, Item: item, Deleted: true}) }

// Add is [Delta.Put] or [Delta.Delete], as the entry says.
func (d *Delta) Add(e Entry) {
	size := len(e.Group) + len(e.Item) + len(e.Value) + 3*binary.MaxVarintLen32
	switch last := len(d.blocks) - 1; {
	case last < 0, size > blockSize: // append spares clearing the memory that it is about to fill
		d.blocks = append(d.blocks, nil)
	case len(d.blocks[last])+size > blockSize:
		d.blocks = append(d.blocks, make([]byte, 0, blockSize))
	}
	block := &d.blocks[len(d.blocks)-1]
	*block = AppendEntry(*block, e)
	d.count++
}

// Take moves the changes of another delta to the end of this one, without copying them.
func (d *Delta) Take(other *Delta) {
	d.blocks, d.count = append(d.blocks, other.blocks...), d.count+other.count
	*other = Delta{}
}

// SetWhole promises that the delta deletes or replaces every earlier entry of its stage, which must have one instance.
// That changes no meaning, but the earlier ones can then be dropped without being read.
func (d *Delta) SetWhole() { d.whole = true }

// Whole reports whether [Delta.SetWhole] has been called.
func (d *Delta) Whole() bool { return d.whole }

// Len returns how many puts and deletes there are.
func (d *Delta) Len() int { return d.count }

// Blocks returns the changes in order. Each block holds whole entries, for [ReadEntries].
func (d *Delta) Blocks() [][]byte { return d.blocks }

// AppendEntry writes the lengths of the group, the item and the value as varints, then their bytes.
// The value's length is one more than it is, and zero for a deletion.
func AppendEntry(b []byte, e Entry) []byte {
	if b = AppendEntryHead(b, e); e.Deleted {
		return b
	}
	return append(b, e.Value...)
}

// AppendEntryHead is [AppendEntry] without the bytes of the value.
func AppendEntryHead(b []byte, e Entry) []byte {
	length := len(e.Value) + 1
	if e.Deleted {
		length = 0
	}
	b = binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(b, uint64(len(e.Group))), uint64(len(e.Item))), uint64(length))
	return append(append(b, e.Group...), e.Item...)
}

// ReadEntries appends the entries of a block to entries. Their bytes are parts of the block.
func ReadEntries(entries []Entry, block []byte) ([]Entry, error) {
	for r := NewReader(block); r.More(); {
		var group, item, value uint64
		if b := r.rest; len(b) >= 3 && b[0]|b[1]|b[2] < 0x80 { // most entries are short
			group, item, value, r.rest = uint64(b[0]), uint64(b[1]), uint64(b[2]), b[3:]
		} else {
			group, item, value = r.Uint(), r.Uint(), r.Uint()
		}
		// Filling it in place spares a copy of its ten words.
		entries = slices.Grow(entries, 1)[:len(entries)+1]
		e := &entries[len(entries)-1]
		e.Group, e.Item, e.Value, e.Deleted = r.Take(group), r.Take(item), r.Take(max(value, 1)-1), value == 0
		if r.Err() != nil {
			return nil, r.Err()
		}
	}
	return entries, nil
}
