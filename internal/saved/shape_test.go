package saved

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/diag"
)

func columns(origins ...string) (all []Column) {
	for _, origin := range origins {
		all = append(all, Column{Name: origin, Type: "INT", Origin: origin})
	}
	return all
}

func calls(origins ...string) (all []Call) {
	for _, column := range columns(origins...) {
		all = append(all, Call{Column: column})
	}
	return all
}

func ints(values ...int64) (b []byte) {
	for _, value := range values {
		b = AppendInt(b, value)
	}
	return b
}

func item(section Section) []byte { return append(binary.AppendUvarint(nil, uint64(section)), 42) }

func TestTranslation(t *testing.T) {
	from := &Shape{Inputs: []Input{{Columns: columns("a", "b", "c")}, {Columns: columns("x", "y")}}, Added: columns("r", "r"), Calls: calls("f", "g")}
	to := &Shape{Inputs: []Input{{Columns: columns("c", "a")}, {Columns: columns("y")}}, Added: columns("r"), Calls: calls("g", "h")}
	require.Nil(t, Translate(from, from))

	got, err := Translate(from, to).Apply([]Entry{
		{Item: item(Rows), Value: ints(1, 2, 3, 99)},
		{Item: item(RightRows), Value: ints(4, 5)},
		{Item: item(Extended), Value: ints(1, 2, 3, 1, 6, 7, 1, 8, 9)},
		{Item: item(Totals), Value: []byte{1, 'f', 2, 'g', 'g', 0}},
		{Item: item(Elements(0)), Value: ints(1)},
		{Item: item(Distinct(1)), Value: ints(2)},
		{Item: item(Keys), Value: ints(3)},
	})
	require.NoError(t, err)
	require.Equal(t, []Entry{
		{Item: item(Rows), Value: ints(3, 1, 99)},
		{Item: item(RightRows), Value: ints(5)},
		{Item: item(Extended), Value: ints(3, 1, 1, 6, 1, 8)},
		{Item: item(Totals), Value: []byte{2, 'g', 'g', 0, 0}},
		{Item: item(Distinct(0)), Value: ints(2)},
		{Item: item(Keys), Value: ints(3)},
	}, got)

	_, err = Translate(from, to).Apply([]Entry{{Item: item(Rows), Value: ints(1, 2)}})
	require.ErrorIs(t, err, ErrMalformed)
}

func TestEntriesOfAnotherVersionAreRefused(t *testing.T) {
	err := Match([]*Shape{{ID: "join:t#1", Version: Version + 1}}, []*Shape{{ID: "join:t#1", Version: Version}}, false)
	require.ErrorIs(t, err, diag.ErrIncompatible)
	require.EqualError(t, err, "in join:t#1, the version of the state's format was 2 and is now 1")
}

func TestPartsOfAnyLength(t *testing.T) {
	for _, size := range []int{0, 127, 128, 20_000} {
		want := bytes.Repeat([]byte("abc"), size)[:size]
		b, start := BeginPart([]byte{7})
		r := NewReader(EndPart(append(b, want...), start))
		require.EqualValues(t, 7, r.Uint())
		require.Equal(t, string(want), string(r.Part()))
		require.False(t, r.More())
	}
}
