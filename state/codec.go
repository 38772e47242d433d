package state

import (
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/gostate"
	"github.com/freshet-sql/freshet/internal/vec"
)

// codec converts the values of some state, and fails the function if it cannot.
type codec[T any] struct {
	gostate.Codec[T]
	host    gostate.Host
	state   string
	refused bool
	value   T // a local variable would be allocated for each call
	bytes   []byte
	scratch gostate.Scratch
}

func newCodec[T any](host gostate.Host, state string) codec[T] {
	inner, err := gostate.NewCodec[T]()
	c := codec[T]{Codec: inner, host: host, state: state, refused: err != nil}
	c.check(diag.ErrInvalid, err)
	return c
}

func (c *codec[T]) check(class, err error) {
	if err != nil {
		c.host.Fail(diag.Errorf(class, "the state %s: %w", diag.Quote(c.state), err))
	}
}

// encode returns a string that the next call overwrites.
func (c *codec[T]) encode(value T) string {
	if c.refused {
		return ""
	}
	var err error
	c.value = value
	c.bytes, err = c.AppendIn(&c.scratch, c.bytes[:0], &c.value)
	c.check(diag.ErrBadValue, err)
	c.value = *new(T)
	return vec.View(c.bytes)
}

func (c *codec[T]) decode(stored string) (value T) {
	c.bytes = append(c.bytes[:0], stored...)
	c.check(diag.ErrBadValue, c.DecodeIn(&c.scratch, c.bytes, &c.value))
	value, c.value = c.value, value
	return value
}
