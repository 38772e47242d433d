package dataflow

import (
	"context"
	"sync"
	"time"

	"github.com/freshet-sql/freshet/internal/vec"
)

type messageKind uint8

const (
	batchMessage        messageKind = iota
	retoldMessage                   // a batch for the tail alone, as [Job.Retell] has it
	watermarkMessage                // value is the watermark
	idleMessage                     // the sender holds no one's watermark back until it sends again
	partitionMessage                // value is the source partition of the next batches
	partitionEndMessage             // value is a source partition that has no more rows
	barrierMessage                  // value is the epoch that it ends
	completeMessage                 // the sender's input is complete
	drainedMessage                  // the sender has stopped in good order, though more input could exist
	wakeMessage                     // from the clock or a checkpoint, on no lane
	restMessage                     // on no lane, and only when nothing else is waiting
)

type message struct {
	kind     messageKind
	loading  bool       // of a barrier's epoch
	growing  bool       // the lane made the batch, and may add to it for as long as it is last in the queue
	batch    *vec.Batch // held for the receiver
	selected *selection // nil for all of the batch
	mapped   *mapping   // nil unless a helper has taken the batch on
	text     int        // what [vec.Batch.Weigh] gave
	value    int64
}

func (m message) part() vec.Part {
	if m.selected == nil {
		return vec.Part{Batch: m.batch}
	}
	return vec.Part{Batch: m.batch, Rows: m.selected.rows}
}

// weight is how much of a lane's capacity the message takes.
func (m message) weight() int {
	if m.batch != nil {
		return vec.Weight(m.batch.Len, m.text) + messageWeight
	}
	return messageWeight
}

const (
	messageWeight = 8
	// A lane's capacity follows its receiver's speed. A quick one would empty a short lane before the sender's core
	// has woken, and a long lane before a slow one would only keep barriers waiting.
	leastCapacity = 16 * vec.BatchSize
	mostCapacity  = 64 * vec.BatchSize
	// briefWait is how long a sender may wait for room, and have the lane grow. Four times that makes it shrink.
	briefWait = time.Millisecond
)

// inbox is the queues into one task. It is not built from channels because the receiver must wait
// on a changing set of them, and joins small batches that have queued up behind each other.
type inbox struct {
	mu      sync.Mutex
	arrived sync.Cond
	lanes   []*lane
	next    int // the lane to try first, so that none starves
	woken   bool
	mayRest bool
	closed  bool

	// These belong to the receiving task.
	pool    *vec.Pool
	joining []message
	parts   []vec.Part
	strain  strain
}

// lane is the queue from one sender.
type lane struct {
	inbox            *inbox
	input            int
	room             sync.Cond
	queue            []message
	head             int
	weight, capacity int
	// blocked is the sender's. A feed has none, as it never sends.
	blocked *stopwatch

	// The rest belongs to the receiving task.
	paused    bool // its barrier has come, and those of other lanes have not
	idle      bool
	watermark int64
}

func newInbox(pool *vec.Pool) *inbox {
	in := &inbox{pool: pool}
	in.arrived.L = &in.mu
	return in
}

func (in *inbox) addLane(input int) *lane {
	l := &lane{inbox: in, input: input, capacity: leastCapacity, watermark: BeforeAll}
	l.room.L = &in.mu
	in.lanes = append(in.lanes, l)
	return l
}

// close drops what is queued and releases everyone who waits.
func (in *inbox) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.closed = true
	in.arrived.Broadcast()
	for _, l := range in.lanes {
		l.queue, l.head, l.weight = nil, 0, 0
		l.room.Broadcast()
	}
}

func (in *inbox) wake() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.woken = true
	in.arrived.Signal()
}

// send queues a message once there is room.
func (l *lane) send(m message) {
	l.inbox.mu.Lock()
	defer l.inbox.mu.Unlock()
	if l.weight >= l.capacity {
		l.blocked.start()
		l.waitForRoom(context.Background())
		l.blocked.stop()
	}
	l.enqueue(m)
}

// push queues a message even if the lane is full.
func (l *lane) push(m message) {
	l.inbox.mu.Lock()
	defer l.inbox.mu.Unlock()
	l.enqueue(m)
}

func (l *lane) enqueue(m message) {
	if l.inbox.closed {
		return
	}
	if last := len(l.queue) - 1; last >= 0 && m.kind == watermarkMessage && l.queue[last].kind == watermarkMessage {
		l.queue[last] = m
		return
	}
	if len(l.queue) == cap(l.queue) && l.head > len(l.queue)/2 {
		kept := copy(l.queue, l.queue[l.head:])
		clear(l.queue[kept:])
		l.queue, l.head = l.queue[:kept], 0
	}
	l.queue = append(l.queue, m)
	l.weight += m.weight()
	l.inbox.arrived.Signal()
}

// awaitRoom returns when the lane is not full, or with the error of ctx.
func (l *lane) awaitRoom(ctx context.Context) error {
	l.inbox.mu.Lock()
	defer l.inbox.mu.Unlock()
	if l.weight < l.capacity {
		return nil
	}
	defer context.AfterFunc(ctx, func() {
		l.inbox.mu.Lock()
		defer l.inbox.mu.Unlock()
		l.room.Broadcast()
	})()
	l.waitForRoom(ctx)
	return context.Cause(ctx)
}

func (l *lane) waitForRoom(ctx context.Context) {
	began := time.Now()
	for l.weight >= l.capacity && ctx.Err() == nil {
		l.room.Wait()
	}
	switch waited := time.Since(began); {
	case waited > 4*briefWait:
		l.capacity = max(l.capacity/2, leastCapacity)
	case waited < briefWait && ctx.Err() == nil:
		l.capacity = min(2*l.capacity, mostCapacity)
	}
}

func (l *lane) pop() message {
	m := l.queue[l.head]
	l.queue[l.head] = message{}
	if l.head++; l.head == len(l.queue) {
		l.queue, l.head = l.queue[:0], 0
	}
	// A blocked sender sleeps until half the lane is free, so that it wakes once for many batches.
	if l.weight -= m.weight(); l.weight <= l.capacity/2 {
		l.room.Broadcast()
	}
	return m
}

// take returns the next message of a lane that is not paused, joining batches up to batchSize rows and [vec.BatchText].
// It reports false if the inbox is closed, or if nothing is there and wait is false.
func (in *inbox) take(wait bool, batchSize int) (m message, from *lane, ok bool) {
	in.mu.Lock()
	for from = in.ready(); from == nil && wait && !in.woken && !in.mayRest && !in.closed; from = in.ready() {
		in.arrived.Wait()
	}
	switch {
	case in.woken && !in.closed:
		m, ok, in.woken = message{kind: wakeMessage}, true, false
	case from != nil:
		in.noteBurst(len(from.queue))
		m, ok = in.gather(from, batchSize), true
	case in.mayRest && wait && !in.closed:
		m, ok, in.mayRest = message{kind: restMessage}, true, false
	}
	in.mu.Unlock()
	if len(in.joining) > 0 {
		m.batch, m.selected = in.join(), nil
	}
	return m, from, ok
}

// gather pops a message. If its rows are to be copied, it is left in joining, with those after it that fit.
func (in *inbox) gather(from *lane, batchSize int) message {
	m := from.pop()
	// Joining copies the rows, which pays only if they came in small pieces, or have to be copied anyway.
	if m.batch == nil || m.mapped != nil || m.selected == nil && !isSmall(m.batch, batchSize) {
		return m
	}
	in.joining = append(in.joining, m)
	// The slack lets two halves of a batch join though they are not quite even.
	for room, text := batchSize+batchSize/4-m.part().Len(), m.text; len(from.queue) > 0; {
		next := from.queue[from.head]
		if text += next.text; next.kind != m.kind || next.mapped != nil || next.part().Len() > room || text > vec.BatchText {
			break
		}
		room -= next.part().Len()
		in.joining = append(in.joining, from.pop())
	}
	if len(in.joining) == 1 && m.selected == nil {
		in.joining[0], in.joining = message{}, in.joining[:0]
	}
	return m
}

func isSmall(batch *vec.Batch, batchSize int) bool { return batch.Len <= batchSize/8 }

// join returns the rows of the messages in joining as one batch, which is held in their stead.
func (in *inbox) join() *vec.Batch {
	for _, m := range in.joining {
		in.parts = append(in.parts, m.part())
	}
	joined := in.pool.Join(in.parts)
	joined.Hold()
	for _, m := range in.joining {
		joined.MostText += m.text
		if m.batch.Release(); m.selected != nil {
			m.selected.home.Put(m.selected)
		}
	}
	clear(in.joining)
	clear(in.parts)
	in.joining, in.parts = in.joining[:0], in.parts[:0]
	return joined
}

func (in *inbox) ready() *lane {
	for range in.lanes {
		l := in.lanes[in.next]
		if in.next++; in.next == len(in.lanes) {
			in.next = 0
		}
		if len(l.queue) > 0 && !l.paused {
			return l
		}
	}
	return nil
}
