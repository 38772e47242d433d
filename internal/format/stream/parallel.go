package stream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/freshet-sql/freshet/connectors"
)

// A file is cut into chunks at line ends. Helpers parse them ahead of time on a guess: that the
// chunk starts a record, in the state that the cursor was last in. The cursor then takes the chunks
// in order, and parses again any for which the guess was wrong, as after a quoted line break.
// So the result is always that of one parser reading from the top.

const (
	// chunkSize lets a chunk stay in a core's own cache from the read to the end of the parse.
	chunkSize = 256 << 10
	// loneChunkSize is for working alone, so that a short input costs little.
	loneChunkSize = 32 << 10
	// mostHelpers is about as many as one sequential reader can feed.
	mostHelpers     = 8
	chunksPerHelper = 3
	// mostYields is how often a helper can yield to no one in about the time that a cached chunk takes to read.
	mostYields = 512
)

type chunk[S comparable] struct {
	text   []byte
	err    error // what ended the input after text, io.EOF included
	guess  S
	result *parsed[S]
	parsed chan struct{}
}

// cutter reads chunks that end with a line feed where they can.
type cutter struct {
	in   io.Reader
	tail []byte
}

// next refills a buffer. It returns as soon as it has a whole line, so that live input never waits.
func (c *cutter) next(buffer []byte) ([]byte, error) {
	const leastRoom = 16
	buffer, c.tail = append(buffer[:0], c.tail...), c.tail[:0]
	for cap(buffer)-len(buffer) >= leastRoom {
		start := len(buffer)
		n, err := c.in.Read(buffer[start:cap(buffer)])
		if buffer = buffer[:start+n]; err != nil {
			return buffer, err
		}
		if at := bytes.LastIndexByte(buffer[start:], '\n'); at >= 0 {
			c.tail = append(c.tail, buffer[start+at+1:]...)
			return buffer[:start+at+1], nil
		}
	}
	return buffer, nil
}

func (d *decoder[S]) chunk(i int) *chunk[S] {
	if i == len(d.chunks) {
		d.chunks = append(d.chunks, &chunk[S]{text: make([]byte, chunkSize), parsed: make(chan struct{}, 1)})
	}
	return d.chunks[i]
}

// readChunks takes all of the input. It works alone until a chunk shows that there is plenty.
func (c *cursor[S]) readChunks(ctx context.Context, out connectors.Output) error {
	if c.lone.text == nil {
		c.lone.text = make([]byte, loneChunkSize)
	}
	lines, k := &cutter{in: &c.text}, &c.lone
	for ctx.Err() == nil {
		k.text, k.err = lines.next(k.text)
		if err := c.take(k, out); err != nil || k.err != nil {
			return outcome(err, k.err)
		}
		if len(k.text) >= loneChunkSize/2 {
			return c.readInParallel(ctx, lines, out)
		}
	}
	return ctx.Err()
}

func outcome(takeErr, readErr error) error {
	if takeErr != nil || errors.Is(readErr, io.EOF) {
		return takeErr
	}
	return readErr
}

// Interrupter is an input whose Read may block for ever, such as a terminal.
type Interrupter interface {
	// Interrupt makes every Read, now and later, fail at once.
	Interrupt()
}

// pipeline is what the helpers share with the cursor.
type pipeline[S comparable] struct {
	free, ordered chan *chunk[S]
	state         atomic.Pointer[S]

	// reading holds a token while a helper reads, which may take any time.
	reading chan struct{}
	lines   *cutter
	ended   bool
}

func (c *cursor[S]) readInParallel(ctx context.Context, lines *cutter, out connectors.Output) error {
	for len(c.helpers) < min(runtime.GOMAXPROCS(0), mostHelpers) {
		c.helpers = append(c.helpers, c.codec.NewParser(c.columns))
	}
	depth := chunksPerHelper * len(c.helpers)
	p := &pipeline[S]{
		free: make(chan *chunk[S], depth), ordered: make(chan *chunk[S], depth), reading: make(chan struct{}, 1), lines: lines,
	}
	for i := range depth {
		p.free <- c.chunk(i)
	}
	p.state.Store(new(c.state))

	ctx, stop := context.WithCancel(ctx)
	var helpers sync.WaitGroup
	defer func() {
		stop()
		if in, ok := c.text.in.(Interrupter); ok {
			in.Interrupt()
		}
		helpers.Wait()
		for len(p.ordered) > 0 {
			<-(<-p.ordered).parsed
		}
	}()
	for _, parser := range c.helpers {
		helpers.Go(func() { c.help(ctx, p, parser) })
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case k := <-p.ordered:
			<-k.parsed
			if err := c.take(k, out); err != nil || k.err != nil {
				return outcome(err, k.err)
			}
			p.state.Store(new(c.state))
			k.result = nil
			p.free <- k
		}
	}
}

func (d *decoder[S]) help(ctx context.Context, p *pipeline[S], parser Parser[S]) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case k := <-p.free:
			if !d.fill(k, p, parser) {
				return
			}
		}
	}
}

// fill reads and parses the next chunk, and reports whether there may be another.
func (d *decoder[S]) fill(k *chunk[S], p *pipeline[S], parser Parser[S]) (more bool) {
	if !p.read(k) {
		return false
	}
	defer func() {
		if cause := recover(); cause != nil {
			k.text, k.err = k.text[:0], fmt.Errorf("internal error while parsing: %v", cause)
		}
		k.parsed <- struct{}{}
	}()
	k.guess = *p.state.Load()
	k.result = d.parse(parser, k.text, false, k.guess)
	return k.err == nil
}

// read fills k with the next chunk and gives it its place in the order, unless the input has ended.
func (p *pipeline[S]) read(k *chunk[S]) bool {
	p.awaitTurn()
	defer func() { <-p.reading }()
	if p.ended {
		return false
	}
	k.text, k.err = p.lines.next(k.text)
	k.result, p.ended = nil, k.err != nil
	p.ordered <- k
	return true
}

// awaitTurn takes the token. It yields for a while before it sleeps, since the helper that has the token
// is nearly always about to give it back, and waking a core takes longer than reading a chunk.
func (p *pipeline[S]) awaitTurn() {
	for range mostYields {
		select {
		case p.reading <- struct{}{}:
			return
		default:
			runtime.Gosched()
		}
	}
	p.reading <- struct{}{}
}
