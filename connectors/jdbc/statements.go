package jdbc

import (
	"database/sql"
	"iter"
	"math/bits"
)

const (
	// mostRows keeps a condition on that many keys within SQLite's depth of 1,000.
	mostRows = 512
	// mostParameters is SQLite's limit. That of the others is 65,535.
	mostParameters = 32766
)

// statements are the forms of one statement for different numbers of rows.
// Those are powers of two, so that few are ever prepared.
type statements struct {
	session *session
	width   int // parameters for each row
	text    func(rows int) string
	forms   map[int]*sql.Stmt
}

func (s *session) newStatements(width int, text func(rows int) string) *statements {
	return &statements{session: s, width: width, text: text, forms: map[int]*sql.Stmt{}}
}

// most returns the rows of the largest form.
func (s *statements) most() int { return floorPower(max(min(mostRows, mostParameters/s.width), 1)) }

// sizes cuts a number of rows into those of forms.
func (s *statements) sizes(rows int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for rows > 0 {
			size := min(floorPower(rows), s.most())
			if rows -= size; !yield(size) {
				return
			}
		}
	}
}

func (s *statements) form(rows int) (*sql.Stmt, error) {
	if s.forms[rows] == nil {
		statement, err := s.session.prepare(s.text(rows)) //nolint:sqlclosecheck // the session does
		if err != nil {
			return nil, err
		}
		s.forms[rows] = statement
	}
	return s.forms[rows], nil
}

func floorPower(n int) int { return 1 << (bits.Len(uint(n)) - 1) }
