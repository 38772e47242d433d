package keyed

import (
	"cmp"
	"encoding/binary"
	"time"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/paged"
	"github.com/freshet-sql/freshet/internal/state"
	"github.com/freshet-sql/freshet/internal/vec"
)

// Clock is a kind of time that timers go by.
type Clock uint8

// The kinds of time.
const (
	EventTime Clock = iota
	ProcessingTime
	clocks
)

func (c Clock) String() string { return [...]string{"Event", "Processing"}[c] }

// timers holds those of one clock. Each is an entry of a store, whose item is its time, so a key has
// one timer for each time. They are not a [state.Timers], where one that is deleted would take
// room until its time, because a timeout is typically moved by every row.
type timers struct {
	*Store
	// fire calls the function with the key that is loaded for it.
	fire func(at time.Time) error

	queue   *state.Ordered      // one set
	arrival paged.Array[uint64] // by entry, to order the timers of one time
	added   uint64
	item    [8]byte
}

// OnTimer declares the handler of a clock's timers.
func (in *Instance) OnTimer(clock Clock, fire func(at time.Time) error) {
	if in.timers[clock] != nil {
		in.refuse("On%sTimer is declared twice", clock)
	}
	if !in.Declaring("On" + clock.String() + "Timer") {
		return
	}
	t := &timers{Store: newStore(in, "", clock.tag(), false), fire: fire}
	t.queue = state.NewOrdered(func(a, b int32) int { return cmp.Compare(*t.arrival.At(a), *t.arrival.At(b)) })
	in.timers[clock] = t
	in.declared.EventTimers, in.declared.ProcessingTimers = in.timers[EventTime] != nil, in.timers[ProcessingTime] != nil
}

// SetTimer gives the current key a timer, unless it has one for that millisecond.
func (in *Instance) SetTimer(clock Clock, at time.Time) {
	// Processing time stops with the input, or a timer that sets itself again would never let the query end.
	if t := in.timersFor(clock, at); t != nil && (clock == EventTime || !in.operator.finished) {
		if item := t.itemFor(at); t.find(in.key, item) == state.None {
			t.noteChange(t.add(in.key, item))
			in.operator.timerWasSet = true
		}
	}
}

// DeleteTimer removes a timer of the current key, if it has one for that millisecond.
func (in *Instance) DeleteTimer(clock Clock, at time.Time) {
	if t := in.timersFor(clock, at); t != nil {
		if id := t.find(in.key, t.itemFor(at)); id != state.None {
			t.drop(id)
		}
	}
}

// timersFor returns nil if it refuses the call.
func (in *Instance) timersFor(clock Clock, at time.Time) *timers {
	switch seconds := at.Unix(); {
	case !in.Keyed("a timer"):
	case in.timers[clock] == nil:
		in.refuse("a timer needs its handler; declare On%sTimer", clock)
	case seconds < firstSecond || seconds > lastSecond:
		in.Fail(diag.Errorf(diag.ErrBadValue, "the timer for %s is outside the years 0 to 9999", at))
	default:
		return in.timers[clock]
	}
	return nil
}

// The range of a timestamp, in seconds since 1970.
const (
	firstSecond = -62167219200
	lastSecond  = 253402300799
)

// signBit flips so that the bytes of times sort as the times do.
const signBit = 1 << 63

// itemFor returns an item that the next call overwrites.
func (t *timers) itemFor(at time.Time) string {
	binary.BigEndian.PutUint64(t.item[:], uint64(at.UnixMilli()*1000)^signBit)
	return vec.View(t.item[:])
}

func (t *timers) queued(id int32) state.Item {
	return state.Item{Prefix: binary.BigEndian.Uint64([]byte(t.itemOf(id))), ID: id}
}

func (t *timers) add(key int32, item string) int32 {
	id := t.put(key, item, "")
	t.arrival.Grow(int(id) + 1)
	t.added++
	*t.arrival.At(id) = t.added
	t.queue.Insert(0, t.queued(id))
	return id
}

func (t *timers) drop(id int32) {
	t.queue.Delete(0, t.queued(id))
	t.remove(id)
}

// next returns the earliest timer, if there is one. A nil t has none.
func (t *timers) next() (at int64, id int32, ok bool) {
	if t == nil {
		return 0, state.None, false
	}
	first, ok := t.queue.Min(0)
	return int64(first.Prefix ^ signBit), first.ID, ok
}
