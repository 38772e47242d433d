package regex

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/internal/function/chars"
)

// walker runs the program that Go compiles by plain backtracking. On everyday patterns that is
// several times faster than package regexp, and allocates nothing. Backtracking can take
// exponential time, so the walker gives up after a number of steps in proportion to the text.
type walker struct {
	steps    []step
	start    uint32
	anchored bool
	// Every match contains literal, at most lead bytes from its start.
	literal chars.Needle
	lead    int

	groups []int
	undo   []capture // what the groups held before each change
	text   string
	fuel   int // negative once the walker has given up
}

type capture struct{ slot, at int }

// step is an instruction with what can be worked out about it in advance.
type step struct {
	syntax.Inst
	ascii [2]uint64 // the ASCII characters that it takes
	run   string    // for a literal: its text and that of the literals directly after it
	after uint32    // the step after the run
	loop  bool      // a greedy repetition of the one character that Out takes
	// allBut is the only character that it does not take, if that is ASCII, and otherwise -1.
	allBut rune
}

const (
	unbounded   = 1 << 40
	fuelPerByte = 16
	mostDepth   = 500
	longestRun  = 32
)

func newWalker(tree *syntax.Regexp, program *syntax.Prog, groups []int) *walker {
	w := &walker{
		steps: make([]step, len(program.Inst)), start: uint32(program.Start), groups: groups,
		anchored: program.StartCond()&syntax.EmptyBeginText != 0,
	}
	w.scanLiterals(tree, 0)
	for pc, inst := range program.Inst {
		s := step{Inst: inst, ascii: takenASCII(inst), after: uint32(pc), allBut: soleException(inst)}
		run := make([]byte, 0, longestRun+utf8.UTFMax)
		for next := &inst; next.Op == syntax.InstRune1 && isPlain(next.Rune[0]) && len(run) < longestRun; next = &program.Inst[s.after] {
			run, s.after = utf8.AppendRune(run, next.Rune[0]), next.Out
		}
		s.run = string(run)
		body := program.Inst[inst.Out]
		s.loop = inst.Op == syntax.InstAlt && takesCharacter(body) && body.Out == uint32(pc)
		w.steps[pc] = s
	}
	return w
}

func takesCharacter(inst syntax.Inst) bool { return inst.Op >= syntax.InstRune }

func takenASCII(inst syntax.Inst) (set [2]uint64) {
	if !takesCharacter(inst) {
		return set
	}
	first, last := rune(0), rune(utf8.RuneSelf-1)
	if inst.Op == syntax.InstRune1 {
		first, last = inst.Rune[0], min(last, inst.Rune[0])
	}
	for c := first; c <= last; c++ {
		if inst.MatchRune(c) {
			set[c/64] |= 1 << (c % 64)
		}
	}
	return set
}

func soleException(inst syntax.Inst) rune {
	if ranges := inst.Rune; inst.Op == syntax.InstRune && len(ranges) == 4 {
		if c := ranges[1] + 1; c < utf8.RuneSelf && slices.Equal(ranges, []rune{0, c - 1, c + 1, utf8.MaxRune}) {
			return c
		}
	}
	return -1
}

// isPlain reports whether matching c is the same as finding its bytes.
func isPlain(c rune) bool { return c != utf8.RuneError && utf8.ValidRune(c) }

// scanLiterals keeps the longest literal that every match contains. Given the most
// bytes that precede re in a match, it returns the most that precede its end.
func (w *walker) scanLiterals(re *syntax.Regexp, before int) int {
	switch re.Op {
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			before = w.scanLiterals(sub, before)
		}
		return before
	case syntax.OpLiteral:
		text := string(re.Rune)
		if isExact(re) && len(text) > len(w.literal.Text) {
			w.literal, w.lead = chars.NewNeedle(text), before
		}
	}
	return min(before+mostBytes(re), unbounded)
}

func isExact(literal *syntax.Regexp) bool {
	return literal.Flags&syntax.FoldCase == 0 && !slices.ContainsFunc(literal.Rune, func(c rune) bool { return !isPlain(c) })
}

func mostBytes(re *syntax.Regexp) int {
	switch re.Op {
	case syntax.OpLiteral:
		if isExact(re) {
			return len(string(re.Rune))
		}
		return utf8.UTFMax * len(re.Rune)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return utf8.UTFMax
	case syntax.OpStar, syntax.OpPlus:
		return unbounded
	}
	most := 0
	for _, sub := range re.Sub {
		most = min(most+mostBytes(sub), unbounded)
	}
	return most
}

// find looks for the first match that starts at or after from. Unless decided, it has given up.
func (w *walker) find(s string, from int) (found, decided bool) {
	w.text, w.fuel, w.undo = s, fuelPerByte*(len(s)-from)+len(w.steps), w.undo[:0]
	for i := range w.groups {
		w.groups[i] = -1
	}
	for at, literalAt := from, -1; !w.anchored || at == 0; {
		if w.literal.Text != "" && literalAt < at {
			ahead := w.literal.In(s[at:])
			if ahead < 0 {
				break
			}
			literalAt = at + ahead
			for earliest := literalAt - w.lead; earliest > at; earliest-- {
				if utf8.RuneStart(s[earliest]) {
					at = earliest
				}
			}
		}
		w.groups[0] = at
		if found := w.try(w.start, at, 0); found || w.fuel < 0 || at == len(s) {
			return found, w.fuel >= 0
		}
		_, size := utf8.DecodeRuneInString(s[at:])
		at += size
	}
	return false, true
}

// try is [walker.walk] that leaves the groups as they were if it fails.
func (w *walker) try(pc uint32, at, depth int) bool {
	before := len(w.undo)
	if w.walk(pc, at, depth) {
		return true
	}
	for _, previous := range slices.Backward(w.undo[before:]) {
		w.groups[previous.slot] = previous.at
	}
	w.undo = w.undo[:before]
	return false
}

// walk reports whether the program matches from a step and a place in the text.
func (w *walker) walk(pc uint32, at, depth int) bool {
	if depth > mostDepth || len(w.undo) > mostDepth {
		w.fuel = -1
	}
	for w.fuel--; w.fuel >= 0; w.fuel-- {
		s := &w.steps[pc]
		if s.run != "" {
			if at == len(w.text) || w.text[at] != s.run[0] || len(s.run) > 1 && !strings.HasPrefix(w.text[at:], s.run) {
				return false
			}
			pc, at = s.after, at+len(s.run)
			continue
		}
		switch s.Op {
		case syntax.InstMatch:
			w.groups[1] = at
			return true
		case syntax.InstAlt, syntax.InstAltMatch:
			if s.loop {
				return w.repeat(s, at, depth)
			}
			if w.try(s.Out, at, depth+1) {
				return true
			}
			pc = s.Arg
			continue
		case syntax.InstCapture:
			w.undo = append(w.undo, capture{int(s.Arg), w.groups[s.Arg]})
			w.groups[s.Arg] = at
		case syntax.InstEmptyWidth:
			if !s.MatchEmptyWidth(w.byteAt(at-1), w.byteAt(at)) {
				return false
			}
		case syntax.InstNop:
		default:
			size := w.take(s, at)
			if size == 0 {
				return false
			}
			at += size
		}
		pc = s.Out
	}
	return false
}

// byteAt stands in for the character at a place, since assertions only care about ASCII.
func (w *walker) byteAt(at int) rune {
	if at < 0 || at >= len(w.text) {
		return -1
	}
	return rune(w.text[at])
}

func (s *step) takesASCII(c byte) bool { return c < utf8.RuneSelf && s.ascii[c/64&1]>>(c%64)&1 != 0 }

// take returns the size of the character at a place if the step takes it, and otherwise 0.
func (w *walker) take(s *step, at int) int {
	if at == len(w.text) {
		return 0
	}
	if s.takesASCII(w.text[at]) {
		return 1
	}
	if c, size := utf8.DecodeRuneInString(w.text[at:]); c >= utf8.RuneSelf && s.MatchRune(c) {
		return size
	}
	return 0
}

// repeat takes all the characters that it can, then gives them back one by one.
func (w *walker) repeat(s *step, start, depth int) bool {
	text, at := w.text, w.takeAll(&w.steps[s.Out], start)
	for w.fuel -= at - start; !w.try(s.Arg, at, depth+1); {
		if at == start || w.fuel < 0 {
			return false
		}
		_, size := utf8.DecodeLastRuneInString(text[start:at])
		at -= size
	}
	return true
}

// takeAll returns the first place from at on whose character the step does not take.
func (w *walker) takeAll(s *step, at int) int {
	text := w.text
	if s.allBut >= 0 {
		if ahead := strings.IndexByte(text[at:], byte(s.allBut)); ahead >= 0 {
			return at + ahead
		}
		return len(text)
	}
	for size := 1; size > 0; at += size {
		for at < len(text) && s.takesASCII(text[at]) {
			at++
		}
		size = w.take(s, at)
	}
	return at
}
