package mysqlcdc

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/freshet-sql/freshet/connectors/internal/cdc"
	"github.com/freshet-sql/freshet/internal/diag"
)

// firstOffset is where the events of a log file start.
const firstOffset = 4

// place is a place in a server's binary log.
type place struct {
	File   string `json:"file"`
	Offset uint32 `json:"pos"`
	// Created is when the file was begun, in seconds since 1970, or zero if that is not known.
	// It tells the file from a later one of the same name.
	Created uint32 `json:"created,omitzero"`
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Offset) }

func (p place) compare(other place) int {
	// After 999999 the number in the name grows longer.
	return cmp.Or(cmp.Compare(len(p.File), len(other.File)), cmp.Compare(p.File, other.File), cmp.Compare(p.Offset, other.Offset))
}

// position is what a checkpoint stores.
type position struct {
	Server string `json:"server"`
	// At is the end of the last transaction that was emitted.
	At place `json:"at"`
	// Prepared, unless it is zero, is the start of the oldest XA transaction that had not ended by then.
	Prepared place `json:"prepared,omitzero"`
}

func (p position) String() string {
	text, _ := json.Marshal(p) // strings and numbers cannot fail
	return string(text)
}

func parsePosition(text, server string) (p position, err error) {
	if json.Unmarshal([]byte(text), &p) != nil || p.At.File == "" {
		return p, cdc.BadPosition(text)
	}
	if p.Server != server {
		return p, diag.Errorf(diag.ErrIncompatible, "the saved position is in the log of the server %s, but this is %s: connect to that one, or %s",
			p.Server, server, cdc.StartAfresh)
	}
	return p, nil
}
