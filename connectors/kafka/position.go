package kafka

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/freshet-sql/freshet/internal/diag"
)

// partitionID names a partition of a topic.
type partitionID struct {
	topic string
	index int32
}

func (id partitionID) String() string {
	return fmt.Sprintf("topic %s, partition %d", diag.Quote(id.topic), id.index)
}

// endless is the end of a partition that is not bounded.
const endless = math.MaxInt64

// cursor is how far a partition has been read.
type cursor struct {
	partitionID
	// next is the offset to read on from, and end the first that is not to be read.
	next, end int64
}

// A position lists cursors in the order in which their partitions were found, which gives those their numbers:
//
//	offsets orders/0@42 orders/1@17<100
const positionMark = "offsets"

var cursorText = regexp.MustCompile(`^([^/]+)/(\d{1,9})@(\d{1,18})(?:<(\d{1,18}))?$`)

func (c *cursor) appendTo(position []byte) []byte {
	position = append(append(append(position, ' '), c.topic...), '/')
	position = strconv.AppendInt(append(strconv.AppendInt(position, int64(c.index), 10), '@'), c.next, 10)
	if c.end != endless {
		position = strconv.AppendInt(append(position, '<'), c.end, 10)
	}
	return position
}

func parsePosition(position string) (cursors []cursor, _ error) {
	foreign := func() error {
		return diag.Errorf(diag.ErrIncompatible, "the position %s is not one in Kafka", diag.Quote(position))
	}
	list, marked := strings.CutPrefix(position, positionMark)
	if !marked {
		return nil, foreign()
	}
	for text := range strings.FieldsSeq(list) {
		parts := cursorText.FindStringSubmatch(text)
		if parts == nil {
			return nil, foreign()
		}
		number := func(i int) int64 {
			if n, err := strconv.ParseInt(parts[i], 10, 64); err == nil {
				return n
			}
			return endless // only the end can be missing
		}
		cursors = append(cursors, cursor{partitionID{parts[1], int32(number(2))}, number(3), number(4)})
	}
	return cursors, nil
}
