package postgrescdc

import (
	"regexp"
	"strings"
	"sync"

	"github.com/jackc/pglogrepl"

	"github.com/freshet-sql/freshet/connectors/internal/cdc"
)

// position is what a checkpoint stores: a slot, and the end of the last transaction that was emitted from it.
type position struct {
	slot string
	lsn  pglogrepl.LSN
}

func (p position) String() string { return p.slot + " " + p.lsn.String() }

var positions = regexp.MustCompile(`^[a-z0-9_]{1,63} [0-9A-F]{1,8}/[0-9A-F]{1,8}$`)

func parsePosition(text string) (position, error) {
	if !positions.MatchString(text) {
		return position{}, cdc.BadPosition(text)
	}
	slot, rest, _ := strings.Cut(text, " ")
	lsn, err := pglogrepl.ParseLSN(rest)
	return position{slot, lsn}, err
}

// confirmation is the last position that the engine has confirmed. Only that may be reported to the server.
type confirmation struct {
	mu      sync.Mutex
	last    position
	changed chan struct{}
}

func (c *confirmation) set(p position) {
	c.mu.Lock()
	if p.slot != c.last.slot || p.lsn > c.last.lsn {
		c.last = p
	}
	c.mu.Unlock()
	c.wake()
}

func (c *confirmation) wake() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// of returns how far a slot is confirmed, or zero, which the server ignores.
func (c *confirmation) of(slot string) pglogrepl.LSN {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.last.slot != slot {
		return 0
	}
	return c.last.lsn
}
