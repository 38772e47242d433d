// Package regex runs regular expressions that are written for Java on Go's engine.
package regex

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/freshet-sql/freshet/internal/diag"
)

// ErrMalformed marks a pattern that Java refuses too. Any other error from [Compile] names
// a construct that only Java has.
var ErrMalformed = errors.New("malformed regular expression")

// mostInstructions bounds the memory of a pattern, which may come from data.
const mostInstructions = 100_000

// longSearch is the product of bytes and instructions from which a search watches for a stop.
const longSearch = 1 << 16

var errTooLarge = diag.Errorf(diag.ErrLimit, "a regular expression of this size is not supported")

// Regexp is a compiled pattern with the groups of its latest match. It serves one goroutine.
type Regexp struct {
	quick      *walker
	translated string
	size       int
	// engine is compiled when the walker first gives up, which most never do.
	engine *regexp.Regexp
	// resumed matches after one character, which is how ^ and \b get to see what precedes a search.
	resumed *regexp.Regexp
	stopped func() bool
	text    string
	groups  []int // the start and end of each, or -1
}

// Compile translates a pattern from the syntax of java.util.regex.
// Once stopped reports true a search may give up, and then its result means nothing.
func Compile(pattern string, stopped func() bool) (*Regexp, error) {
	translated, work, err := translate(pattern)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(translated, syntax.Perl)
	if err == nil {
		_, err = syntax.Parse(afterOneCharacter(translated), syntax.Perl) // which nests deeper
	}
	if err != nil {
		return nil, classify(err)
	}
	if writtenOut(tree) > mostInstructions {
		return nil, errTooLarge
	}
	re := &Regexp{translated: translated, stopped: stopped, groups: make([]int, 2*tree.MaxCap()+2)}
	tree = tree.Simplify()
	program, err := syntax.Compile(tree)
	if err != nil || len(program.Inst) > mostInstructions {
		return nil, errTooLarge
	}
	re.quick = newWalker(tree, program, re.groups)
	re.size = len(program.Inst) + work
	return re, nil
}

func afterOneCharacter(pattern string) string { return `(?s:.)(` + pattern + `)` }

// MalformedSize is [Regexp.Size] for a pattern that does not compile.
func MalformedSize(pattern string) int {
	_, size, _ := translate(pattern)
	return 1 + 2*size // it has now been read twice
}

// writtenOut counts the characters of a pattern with its repetitions spelled out, which is quicker than compiling it.
func writtenOut(re *syntax.Regexp) (count int) {
	if re.Op == syntax.OpLiteral {
		return len(re.Rune)
	}
	for _, sub := range re.Sub {
		count += writtenOut(sub)
	}
	if re.Op == syntax.OpRepeat {
		count *= max(re.Min, re.Max)
	}
	return max(count, 1)
}

// Size returns the number of instructions, counting in what the sets of characters took to read.
func (re *Regexp) Size() int { return re.size }

func classify(err error) error {
	if refusal, ok := errors.AsType[*syntax.Error](err); ok {
		switch refusal.Code {
		case syntax.ErrInvalidRepeatSize:
			return unsupported("a repetition of more than 1000 times", "{n}")
		case syntax.ErrLarge, syntax.ErrNestingDepth:
			return errTooLarge
		}
		return fmt.Errorf("%w: %s", ErrMalformed, refusal.Code)
	}
	return err
}

func unsupported(what, spelling string) error {
	return fmt.Errorf("%s, %s, is not supported in regular expressions", what, spelling)
}

// GroupCount returns the number of capturing groups.
func (re *Regexp) GroupCount() int { return len(re.groups)/2 - 1 }

// Find looks for the first match in s.
func (re *Regexp) Find(s string) bool { return re.findFrom(s, 0) }

// Span returns the byte offsets of the latest match.
func (re *Regexp) Span() (start, end int) { return re.groups[0], re.groups[1] }

// Group returns what a group took of the latest match, if it took part. Group 0 is the whole.
func (re *Regexp) Group(i int) (text string, ok bool) {
	if re.groups[2*i] < 0 {
		return "", false
	}
	return re.text[re.groups[2*i]:re.groups[2*i+1]], true
}

// All yields the span of each match in turn. As in Java, an empty match may directly follow another match.
func (re *Regexp) All(s string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for from := 0; from <= len(s) && re.findFrom(s, from); {
			start, end := re.Span()
			if !yield(start, end) {
				return
			}
			if from = end; start == end {
				_, size := utf8.DecodeRuneInString(s[end:])
				from += max(size, 1)
			}
		}
	}
}

func (re *Regexp) findFrom(s string, from int) bool {
	re.text = s
	long := (len(s)-from)*len(re.quick.steps) > longSearch
	if long && re.stopped() {
		return false
	}
	if found, decided := re.quick.find(s, from); decided {
		return found
	}
	return re.search(s, from, long)
}

// stoppable is a text that ends early once a search is to stop.
type stoppable struct {
	*strings.Reader
	stopped func() bool
}

func (s stoppable) ReadRune() (r rune, size int, err error) {
	if s.stopped() {
		return 0, 0, io.EOF
	}
	return s.Reader.ReadRune()
}

func (re *Regexp) search(s string, from int, long bool) bool {
	if re.engine == nil {
		// Only parsing can fail, and Compile has tried both.
		re.engine, re.resumed = regexp.MustCompile(re.translated), regexp.MustCompile(afterOneCharacter(re.translated))
	}
	engine := re.engine
	if from > 0 {
		_, size := utf8.DecodeLastRuneInString(s[:from])
		engine, from = re.resumed, from-size
	}
	var found []int
	if long {
		found = engine.FindReaderSubmatchIndex(stoppable{strings.NewReader(s[from:]), re.stopped})
	} else {
		found = engine.FindStringSubmatchIndex(s[from:])
	}
	if found == nil {
		return false
	}
	for i, at := range found[len(found)-len(re.groups):] {
		if re.groups[i] = at; at >= 0 {
			re.groups[i] += from
		}
	}
	return true
}
