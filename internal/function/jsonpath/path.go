package jsonpath

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/freshet-sql/freshet/internal/diag"
)

// Path is a compiled path, such as lax $.items[0].name. It is immutable.
type Path struct {
	// Lax means that whatever is missing is an empty result rather than an error.
	Lax    bool
	steps  []step
	counts bool // the path ends in .length()
}

// step picks among the children of a value. Exactly one way to pick is set.
type step struct {
	deep bool // it applies at every depth, as after ..

	names    []string
	indexes  []int
	slice    *[2]int
	filter   condition
	wildcard bool
}

// isDefinite reports whether a step gives at most one value. Several names at the end give one object.
func (s step) isDefinite(last bool) bool {
	return !s.deep && (len(s.indexes) == 1 || len(s.names) == 1 || (last && s.names != nil))
}

const longestPath = 4096

var (
	modePrefix  = regexp.MustCompile(`^(?i)\s*(lax|strict)\s+`)
	plainName   = regexp.MustCompile(`^[^.\[\]()\s<>=!&|]+`)
	quotedText  = regexp.MustCompile(`^(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")`)
	escapedChar = regexp.MustCompile(`\\(['"\\])`)
	wholeNumber = regexp.MustCompile(`^-?\d{1,9}`)
)

// Compile reads a path.
func Compile(text string) (*Path, error) {
	if len(text) > longestPath {
		return nil, diag.Errorf(diag.ErrLimit, "the JSON path %s is longer than %d bytes", diag.Quote(text), longestPath)
	}
	mode := modePrefix.FindString(text)
	p := parser{rest: strings.TrimSpace(text[len(mode):])}
	if !p.accept("$") && !p.accept("@") {
		p.rest = "." + p.rest
	}
	path, ok := p.path()
	if !ok || p.rest != "" {
		return nil, fmt.Errorf("the JSON path %s is malformed before %s", diag.Quote(text), diag.Quote(p.rest))
	}
	path.Lax = strings.EqualFold(strings.TrimSpace(mode), "lax")
	return path, nil
}

type parser struct{ rest string }

func (p *parser) accept(token string) bool {
	rest, ok := strings.CutPrefix(strings.TrimLeft(p.rest, " "), token)
	if ok {
		p.rest = rest
	}
	return ok
}

func (p *parser) take(token *regexp.Regexp) string {
	p.rest = strings.TrimLeft(p.rest, " ")
	text := token.FindString(p.rest)
	p.rest = p.rest[len(text):]
	return text
}

// path reads the steps after $ or @.
func (p *parser) path() (*Path, bool) {
	path := &Path{}
	for !p.accept(".length()") && !p.accept(".size()") {
		s := step{deep: p.accept("..")}
		dotted := s.deep || p.accept(".")
		switch {
		case p.accept("["):
			if !p.bracketed(&s) || !p.accept("]") {
				return nil, false
			}
		case !dotted:
			return path, true
		case p.accept("*"):
			s.wildcard = true
		default:
			if s.names = []string{p.take(plainName)}; s.names[0] == "" {
				return nil, false
			}
		}
		path.steps = append(path.steps, s)
	}
	path.counts = true
	return path, true
}

func (p *parser) bracketed(s *step) bool {
	switch {
	case p.accept("*"):
		s.wildcard = true
		return true
	case p.accept("?("):
		s.filter = p.disjunction()
		return s.filter != nil && p.accept(")")
	}
	for more := true; more; more = p.accept(",") {
		if name, ok := p.quoted(); ok {
			s.names = append(s.names, name)
			continue
		}
		index, err := strconv.Atoi(p.take(wholeNumber))
		if s.names == nil && s.indexes == nil && p.accept(":") {
			s.slice = &[2]int{index, math.MaxInt32}
			if end, err := strconv.Atoi(p.take(wholeNumber)); err == nil {
				s.slice[1] = end
			}
			return true
		}
		if err != nil {
			return false
		}
		s.indexes = append(s.indexes, index)
	}
	return s.names == nil || s.indexes == nil
}

func (p *parser) quoted() (string, bool) {
	text := p.take(quotedText)
	if text == "" {
		return "", false
	}
	return escapedChar.ReplaceAllString(text[1:len(text)-1], "$1"), true
}

// ErrTooMuchWork is the error of a path that visits the same values over and over.
var ErrTooMuchWork = diag.Errorf(diag.ErrLimit, "the JSON path reads the document too many times over")

// Find returns what the path selects, or nothing. A path with a wildcard, slice, filter, list or ..
// selects an array of what it finds; in strict mode, only if the steps up to the first of those all fit.
func (p *Path) Find(document Value) (Value, error) {
	const mostPasses, allowance = 32, 1 << 24
	found, rest := follow(p.steps, document)
	if len(rest) == 0 && !p.counts {
		return found, nil
	}
	s := search{root: document, work: mostPasses*len(document) + allowance}
	found = s.finish(p, rest, found)
	if s.work < 0 {
		return "", ErrTooMuchWork
	}
	return found, nil
}

type search struct {
	root Value
	work int // the bytes that may still be read or written
}

// follow takes the definite steps at the start, and returns the others.
func follow(steps []step, v Value) (reached Value, rest []step) {
	for ; len(steps) > 0 && steps[0].isDefinite(len(steps) == 1); steps = steps[1:] {
		v = steps[0].pick(v)
	}
	return v, steps
}

// finish takes the steps of a path that [follow] has left.
func (s *search) finish(p *Path, steps []step, v Value) Value {
	if len(steps) > 0 {
		if !p.Lax && !steps[0].fits(v) {
			return ""
		}
		v = Value(append(s.collect([]byte{'['}, steps, v), ']'))
	}
	if !p.counts {
		return v
	}
	if v.IsScalar() {
		return ""
	}
	return Value(strconv.Itoa(v.length()))
}

func (s step) fits(v Value) bool {
	switch {
	case s.deep || s.wildcard:
		return v != ""
	case s.filter != nil:
		return !v.IsScalar()
	case s.names != nil:
		return v.IsObject()
	}
	return v.IsArray()
}

// pick takes a definite step.
func (s step) pick(v Value) Value {
	switch {
	case len(s.names) == 1:
		return v.member(s.names[0])
	case s.names == nil:
		return v.element(s.indexes[0])
	case !v.IsObject():
		return ""
	}
	object := []byte{'{'}
	for key, child := range v.Children() {
		if name := key.unquoted(); slices.Contains(s.names, name) {
			object = append(AppendKey(object, name), child...)
		}
	}
	return Value(append(object, '}'))
}

// element counts from 0, or from the end if the index is negative.
func (v Value) element(index int) Value {
	if index < 0 {
		index += v.length()
	}
	for _, child := range v.Children() {
		if index == 0 && v.IsArray() {
			return child
		}
		index--
	}
	return ""
}

// collect appends everything that the steps select in v to an unfinished array.
func (s *search) collect(found []byte, steps []step, v Value) []byte {
	if s.work -= len(v) + 1; s.work < 0 || v == "" {
		return found
	}
	if len(steps) == 0 {
		return append(AppendComma(found), v...)
	}
	first := steps[0]
	visit := func(child Value) { found = s.collect(found, steps[1:], child) }
	s.work -= len(v) * (len(first.names) + len(first.indexes))
	switch {
	case s.work < 0:
	case first.names != nil && len(steps) == 1:
		if picked := first.pick(v); picked != "{}" || len(first.names) == 1 {
			visit(picked)
		}
	case first.filter != nil && v.IsObject():
		if !first.deep && first.filter(s, v) {
			visit(v)
		}
	default:
		s.choose(first, v, visit)
	}
	if first.deep {
		for _, child := range v.Children() {
			found = s.collect(found, steps, child)
		}
	}
	return found
}

func (s *search) choose(by step, v Value, visit func(Value)) {
	for _, name := range by.names {
		visit(v.member(name))
	}
	for _, index := range by.indexes {
		visit(v.element(index))
	}
	var bounds [2]int
	if by.slice != nil && v.IsArray() {
		for i, bound := range by.slice {
			if bounds[i] = bound; bound < 0 {
				bounds[i] += v.length()
			}
		}
	}
	at := 0
	for _, child := range v.Children() {
		if by.wildcard || (at >= bounds[0] && at < bounds[1]) || (by.filter != nil && s.work >= 0 && by.filter(s, child)) {
			visit(child)
		}
		at++
	}
}
