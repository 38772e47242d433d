package vec

import (
	"hash/maphash"
	"math"
	"math/bits"
)

// The seeds differ in each process, so that no input can be prepared to collide.
// Nothing that is stored or shown depends on them.
var (
	textSeed   = maphash.MakeSeed()
	numberSeed = maphash.String(textSeed, "number")
	nullHash   = maphash.String(textSeed, "null")
)

// GoldenRatio is 2⁶⁴ divided by it. The top bits of its multiples spread neighbouring numbers evenly.
const GoldenRatio = 0x9e3779b97f4a7c15

// Mix folds a word into a running hash.
func Mix(hash, word uint64) uint64 {
	hi, lo := bits.Mul64(word^numberSeed, GoldenRatio)
	hi, lo = bits.Mul64(hi^lo^hash, 0xd6e8feb86659fd93)
	return hi ^ lo
}

// HashText hashes a string.
func HashText(s string) uint64 { return maphash.String(textSeed, s) }

// HashRows returns a hash of each of n rows, in the memory of hashes.
func HashRows(hashes []uint64, columns []*Vector, n int) []uint64 {
	hashes = Resized(hashes, n)
	clear(hashes)
	for _, column := range columns {
		if column.HasNulls() {
			column.hashWithNulls(hashes)
		} else {
			column.hash(hashes)
		}
	}
	return hashes
}

func (v *Vector) hash(hashes []uint64) {
	for i, value := range v.Ints {
		hashes[i] = Mix(hashes[i], uint64(value))
	}
	for i, value := range v.Floats {
		hashes[i] = Mix(hashes[i], math.Float64bits(value))
	}
	for i, value := range v.Wides {
		hashes[i] = Mix(Mix(hashes[i], value.Lo), uint64(value.Hi))
	}
	if len(v.Strings) > 0 {
		hashTexts(hashes, v.Strings)
	}
}

// hashTexts hashes a run of one string once.
func hashTexts(hashes []uint64, texts []string) {
	last, hash := texts[0], HashText(texts[0])
	for i, text := range texts {
		if !identical(text, last) {
			last, hash = text, HashText(text)
		}
		hashes[i] = Mix(hashes[i], hash)
	}
}

func (v *Vector) hashWithNulls(hashes []uint64) {
	for i := range v.Nulls {
		hashes[i] = v.Get(i).mixInto(hashes[i])
	}
}

// HashValues returns what [HashRows] does for a row with these values.
func HashValues(values []Value) (hash uint64) {
	for _, v := range values {
		hash = v.mixInto(hash)
	}
	return hash
}

func (v Value) mixInto(hash uint64) uint64 {
	switch v.high {
	case nullValue:
		return Mix(hash, nullHash)
	case intValue, floatValue:
		return Mix(hash, v.low)
	case stringValue:
		return Mix(hash, HashText(v.text))
	}
	return Mix(Mix(hash, v.low), uint64(v.Wide().Hi))
}
