package gostate

import (
	"math"
	"math/big"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/saved"
)

type tree struct {
	label       string
	left, right *tree
}

type stamped struct {
	time.Time
	Note string
}

type everything struct {
	flag    bool
	small   int8
	large   uint64
	ratio   float32
	text    string
	zero    *int
	none    []int
	empty   []int
	pair    [2]float64
	sets    map[[2]int]map[string]struct{}
	root    *tree
	stamped stamped
	big     *big.Int
}

func encode[T any](t *testing.T, v T) (Codec[T], []byte) {
	t.Helper()
	codec, err := NewCodec[T]()
	require.NoError(t, err)
	b, err := codec.Append(nil, &v)
	require.NoError(t, err)
	return codec, b
}

func TestAValueComesBackWhole(t *testing.T) {
	want := everything{
		true, -128, math.MaxUint64, 0.1, "\xff\x00", new(0), nil, []int{}, [2]float64{math.Inf(-1), 1},
		map[[2]int]map[string]struct{}{{1, 2}: {"a": {}, "b": {}}, {3, 4}: nil},
		&tree{"a", &tree{label: "b"}, nil}, stamped{time.Unix(5, 6).UTC(), "kept"}, big.NewInt(-7),
	}
	codec, b := encode(t, want)
	got := everything{none: []int{1}}
	require.NoError(t, codec.Decode(b, &got))
	assert.Equal(t, want, got)

	for cut := range b {
		require.Error(t, codec.Decode(b[:cut], &got), "cut at %d", cut)
	}
	require.ErrorIs(t, codec.Decode(append(b, 0), &got), saved.ErrMalformed)
}

func TestTheEncodingIsStable(t *testing.T) {
	type state struct {
		n    int64
		seen map[string]bool
		next *state
	}
	codec, b := encode(t, state{-2, map[string]bool{"c": true, "a": false, "b": true}, nil})
	assert.Equal(t, "\x03\x04\x01a\x00\x01b\x01\x01c\x01\x00", string(b))
	assert.Equal(t, "{n int64; seen map[string]bool; next *^2}", codec.Layout())
}

func TestWhatCannotBeSavedIsRefused(t *testing.T) {
	type loose struct{ Inner struct{ Values []any } }
	_, err := NewCodec[loose]()
	require.ErrorContains(t, err, "gostate.loose.Inner.Values cannot be saved, since its type is interface {}")

	codec, _ := encode(t, tree{})
	var ring tree
	ring.left, ring.right = &ring, &ring
	_, err = codec.Append(nil, &ring)
	require.ErrorIs(t, err, errTooDeep)
	assert.Positive(t, Size(&ring))
}

func TestSizeFollowsTheContents(t *testing.T) {
	var v struct {
		names []string
		seen  map[string]int64
	}
	assert.Equal(t, 32, Size(&v))
	v.names = make([]string, 1000)
	for i := range v.names {
		v.names[i] = strconv.Itoa(1e9 + i)
	}
	assert.Equal(t, 32+1000*(16+10), Size(&v))
	v.seen = map[string]int64{}
	for _, name := range v.names {
		v.seen[name] = 1
	}
	assert.InEpsilon(t, 26_000+1000*(24+10), Size(&v), 0.3)
}
