package keyed

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/saved"
	"github.com/freshet-sql/freshet/internal/saved/savedtest"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

// newStores returns an operator with no dataflow around it, that has the stores "a", "ab" and a broadcast one, and event timers.
func newStores() *operator {
	in := &Instance{}
	in.AddStore("a", "", false)
	in.AddStore("ab", "", false)
	in.AddStore("all", "", true)
	in.OnTimer(EventTime, nil)
	o := newOperator([]*expr.Column{{DataType: types.String}})
	o.adopt(in)
	o.checkpointed = true
	return o
}

// withKey runs work as a handler would.
func (o *operator) withKey(t *testing.T, key string, work func()) {
	t.Helper()
	id, err := o.restoreKey(saved.AppendValue(nil, vec.StringValue(key)))
	require.NoError(t, err)
	o.in.scope, o.in.key = inKey, id
	work()
	require.NoError(t, o.returned(nil))
	o.sweep()
}

// contents lists the entries of each key in their order, and then the timers as they would fire.
func (o *operator) contents() (lines []string) {
	for _, s := range o.stores {
		for key := range int32(max(o.keys.Bound(), 1)) {
			line := ""
			for id := s.order.First(key); id != state.None; id = s.order.Next(id) {
				group, item := o.identify(s, id)
				line += fmt.Sprintf("%q %q %q ", group, item, s.values.Text(id))
			}
			if line != "" {
				lines = append(lines, line)
			}
		}
	}
	slices.Sort(lines)
	timers := o.in.timers[EventTime]
	for timer := range timers.queue.All(0) {
		group, item := o.identify(timers.Store, timer.ID)
		lines = append(lines, fmt.Sprintf("%q %q", group, item))
	}
	return lines
}

func save(t *testing.T, o *operator, to *savedtest.Store) int {
	t.Helper()
	var delta saved.Delta
	require.NoError(t, o.Save(&delta))
	to.Apply(&delta)
	return delta.Len()
}

func TestTheSumOfDeltasRestoresEveryEntryInOrder(t *testing.T) {
	random, stored := rand.New(rand.NewPCG(3, 4)), &savedtest.Store{}
	steady, restarted := newStores(), newStores()
	for round := range 200 {
		for range random.IntN(30) {
			key, item, action, store := strconv.Itoa(random.IntN(6)), random.IntN(4), random.IntN(8), random.IntN(3)
			for _, o := range []*operator{steady, restarted} {
				o.withKey(t, key, func() { act(o, o.stores[store], action, item, round) })
			}
		}
		if save(t, restarted, stored); round%3 == 0 {
			restarted = newStores()
			for _, e := range stored.All() {
				require.NoError(t, restarted.restore(e))
			}
		}
		require.Equal(t, steady.contents(), restarted.contents())
		require.Equal(t, steady.StateSize(), restarted.StateSize())
	}
}

func act(o *operator, s *Store, action, item, value int) {
	at := time.Unix(int64(item-2), 0)
	if action > 1 && s.broadcast {
		o.in.scope = inBroadcast
		defer func() { o.in.scope = inKey }()
	}
	switch action {
	case 0:
		o.in.SetTimer(EventTime, at)
	case 1:
		o.in.DeleteTimer(EventTime, at)
	case 2:
		s.Clear()
	case 3, 4:
		s.Delete(strconv.Itoa(item))
	default:
		s.Put(strconv.Itoa(item), strconv.Itoa(value))
	}
}

func TestASaveWritesOnlyWhatChanged(t *testing.T) {
	o, stored := newStores(), &savedtest.Store{}
	o.withKey(t, "k", func() {
		for i := range 1000 {
			o.stores[0].Put(strconv.Itoa(i), "")
		}
	})
	assert.Equal(t, 1000, save(t, o, stored))
	assert.Zero(t, save(t, o, stored))
	o.withKey(t, "k", func() {
		o.stores[0].Get("1")
		o.stores[0].Put("2", "once")
		o.stores[0].Put("2", "twice")
		o.stores[0].Delete("3")
		o.stores[0].Put("passing", "")
		o.stores[0].Delete("passing")
	})
	assert.Equal(t, 2, save(t, o, stored))
	o.withKey(t, "k", o.stores[0].Clear)
	save(t, o, stored)
	assert.Empty(t, stored.All())
	assert.Zero(t, o.StateSize())
}

func TestEntriesThatWereNeverWrittenAreRefused(t *testing.T) {
	key := saved.AppendValue(nil, vec.StringValue("k"))
	for _, e := range []saved.Entry{
		{Item: []byte(tagOfState("a"))},
		{Group: saved.AppendValue(nil, vec.IntValue(1)), Item: []byte(tagOfState("a"))},
		{Group: slices.Concat(key, key), Item: []byte(tagOfState("a"))},
		{Group: key, Item: []byte(tagOfState("all"))},
		{Group: key, Item: []byte(EventTime.tag() + "short")},
	} {
		require.ErrorIs(t, newStores().restore(e), saved.ErrMalformed)
	}
	assert.ErrorIs(t, newStores().restore(saved.Entry{Group: key, Item: []byte(tagOfState("b"))}), diag.ErrIncompatible)
}
