package vec

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/decimal"
	"github.com/freshet-sql/freshet/internal/types"
)

// A nested value is its items packed one after another: the elements of an ARRAY, the fields of a
// ROW, or the alternating keys and values of a MAP, in key order so that equal maps are equal
// strings. A MULTISET is a MAP from element to INT count. Each item starts with a tag, which is
// its layout or nullTag.
const nullTag = 0xff

// AppendItem packs one more item of a nested value.
func AppendItem(packed []byte, v Value) []byte {
	if v.IsNull() {
		return append(packed, nullTag)
	}
	packed = append(packed, byte(v.Layout()))
	switch v.Layout() {
	case String:
		return append(binary.LittleEndian.AppendUint32(packed, uint32(len(v.text))), v.text...)
	case Wide:
		packed = binary.LittleEndian.AppendUint64(packed, uint64(v.Wide().Hi))
	}
	return binary.LittleEndian.AppendUint64(packed, v.low)
}

// NextItem unpacks the first item of a nested value that is not empty.
func NextItem(packed string) (item Value, rest string) {
	tag, body := packed[0], packed[1:]
	switch Layout(tag) {
	case Int:
		return IntValue(int64(Uint64At(body, 0))), body[8:]
	case Float:
		return Value{low: Uint64At(body, 0), high: floatValue}, body[8:]
	case Wide:
		return WideValue(decimal.Int128{Hi: int64(Uint64At(body, 0)), Lo: Uint64At(body, 8)}), body[16:]
	case String:
		end := 4 + Uint32At(body, 0)
		return StringValue(body[4:end]), body[end:]
	}
	return Null, body
}

// Items yields the items of a nested value with their indexes.
func Items(packed string) iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		for i, rest := 0, packed; rest != ""; i++ {
			var item Value
			if item, rest = NextItem(rest); !yield(i, item) {
				return
			}
		}
	}
}

// ItemType returns the type of the i-th item of a nested value of type t.
func ItemType(t changelog.Type, i int) changelog.Type {
	if t.ID == changelog.TypeMultiset && i%2 == 1 {
		return types.Int
	}
	return t.Fields[i%len(t.Fields)].Type
}

// Entry is a key of a MAP or MULTISET with its value or count.
type Entry struct{ Key, Value Value }

// Entries yields the keys and values of a MAP or MULTISET in key order.
func Entries(packed string) iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		for rest := packed; rest != ""; {
			var entry Entry
			entry.Key, rest = NextItem(rest)
			if entry.Value, rest = NextItem(rest); !yield(entry.Key, entry.Value) {
				return
			}
		}
	}
}

// AppendEntries packs a whole MAP or MULTISET. It reorders entries; of equal keys the last wins.
func AppendEntries(packed []byte, entries []Entry, key changelog.Type) []byte {
	slices.SortStableFunc(entries, func(a, b Entry) int { return Compare(a.Key, b.Key, key) })
	for i, entry := range entries {
		if i+1 == len(entries) || entries[i+1].Key != entry.Key {
			packed = AppendItem(AppendItem(packed, entry.Key), entry.Value)
		}
	}
	return packed
}
