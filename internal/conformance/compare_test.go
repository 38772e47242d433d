package conformance

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// result is what the last statement of a script printed.
type result struct {
	columns []struct{ Name, Type string }
	changes []string // each is a kind, a space and a row
}

func lastResult(output string) (r result, err error) {
	const head = `{"columns":`
	start := strings.LastIndex(output, "\n"+head) + 1
	if !strings.HasPrefix(output[start:], head) {
		return r, errors.New("no result was printed")
	}
	printed := lines(output[start:])
	if err := json.Unmarshal([]byte(printed[0]), &struct{ Columns any }{&r.columns}); err != nil {
		return r, err
	}
	r.changes = make([]string, 0, len(printed))
	for i, line := range printed[1:] {
		kind, row, found := strings.Cut(strings.TrimPrefix(line, `{"op":"`), `","row":`)
		if !found || i < mostRows && !json.Valid([]byte(line)) {
			return r, fmt.Errorf("%s is not a change", line)
		}
		r.changes = append(r.changes, kind+" "+spellRow(row))
	}
	return r, nil
}

var (
	uncompared    = regexp.MustCompile(" NOT NULL| \\*(ROWTIME|PROCTIME)\\*|`")
	stringType    = regexp.MustCompile(`\b(VAR)?CHAR\(\d+\)`)
	bytesType     = regexp.MustCompile(`\b(VAR)?BINARY\(\d+\)`)
	generatedName = regexp.MustCompile(`(EXPR\$|\$f)\d+`)
	statedMode    = regexp.MustCompile(`changelogMode=\[(I[A-Z,]*)\]`)
)

func (r result) header() string {
	var columns []string
	for _, column := range r.columns {
		name := stringType.ReplaceAllString(uncompared.ReplaceAllString(column.Type, ""), "STRING")
		columns = append(columns, column.Name+" "+bytesType.ReplaceAllString(name, "BYTES"))
	}
	return strings.Join(columns, " | ")
}

// matchMode accepts fewer kinds than the answer has, as long as both update or both do not.
func (r result) matchMode(want string) error {
	found := statedMode.FindStringSubmatch(strings.Join(r.changes, ""))
	if found == nil {
		return errors.New("no changelog mode was printed")
	}
	beyond := func(kind string) bool { return !slices.Contains(strings.Split(want, ","), kind) }
	if got := found[1]; slices.ContainsFunc(strings.Split(got, ","), beyond) || (got == "I") != (want == "I") {
		return fmt.Errorf("mode [%s], want [%s]", got, want)
	}
	return nil
}

// match compares the result with a case's answer. Unless exact, a changelog counts as its table.
func (r result) match(c testCase, exact bool) error {
	if c.check == "mode" {
		return r.matchMode(c.answer[0])
	}
	if generatedName.ReplaceAllString(r.header(), "_") != generatedName.ReplaceAllString(c.answer[0], "_") {
		return fmt.Errorf("columns %s, want %s", r.header(), c.answer[0])
	}
	want := c.answer[1:]
	if len(want) > 0 && want[0] == "insert-only" {
		want = want[1:]
		if slices.ContainsFunc(r.changes, func(change string) bool { return change[:2] != "+I" }) {
			return errors.New("the result must be insert-only")
		}
	}
	got, err := apply(r.changes)
	switch {
	case err != nil:
	case c.check == "final":
		got = shorten(got)
	case c.check != "changelog":
		err = fmt.Errorf("unknown check %s", c.check)
	case exact:
		got = r.changes
	default:
		want, err = apply(want)
	}
	return cmp.Or(err, r.firstDifference(got, want))
}

// apply returns the sorted rows that a retract stream leaves.
func apply(changes []string) ([]string, error) {
	counts := map[string]int{}
	for _, change := range changes {
		switch row := change[3:]; {
		case change[0] == '+':
			counts[row]++
		case counts[row] == 0:
			return nil, fmt.Errorf("%s retracts a row that is not there", change)
		case counts[row] == 1:
			delete(counts, row)
		default:
			counts[row]--
		}
	}
	var rows []string
	for row, count := range counts {
		for range count {
			rows = append(rows, row)
		}
	}
	slices.Sort(rows)
	return rows, nil
}

// mostRows is the length of the longest table that an answer spells out.
const mostRows = 150

func shorten(rows []string) []string {
	if len(rows) <= mostRows {
		return rows
	}
	digest := sha256.Sum256([]byte(strings.Join(rows, "\n")))
	return []string{fmt.Sprintf("%d rows, sha256 %x", len(rows), digest[:8])}
}

func (r result) firstDifference(got, want []string) error {
	at := func(rows []string, i int) string {
		if i < len(rows) {
			return rows[i]
		}
		return "nothing"
	}
	for i := range max(len(got), len(want)) {
		if a, b := at(got, i), at(want, i); a != b && !r.near(a, b) {
			return fmt.Errorf("row %d: got %s, want %s", i+1, a, b)
		}
	}
	return nil
}

// near reports whether two rows or changes differ only by rounding in FLOAT and DOUBLE columns.
func (r result) near(a, b string) bool {
	start := strings.IndexByte(a, '[')
	if start < 0 || !strings.HasPrefix(b, a[:start+1]) {
		return false
	}
	_, xs := (&speller{a[start:]}).members()
	_, ys := (&speller{b[start:]}).members()
	for i, column := range r.columns {
		if xs[i] == ys[i] {
			continue
		}
		tolerance := map[string]float64{"DOUBLE": 1e-11, "FLOAT": 1e-6}[strings.TrimSuffix(column.Type, " NOT NULL")]
		x, errX := strconv.ParseFloat(xs[i], 64)
		y, errY := strconv.ParseFloat(ys[i], 64)
		if tolerance == 0 || errX != nil || errY != nil || math.Abs(x-y) > max(tolerance*max(math.Abs(x), math.Abs(y)), 1e-15) {
			return false
		}
	}
	return true
}

// matchError requires each word outside the script's own lines: to quote a line is not to name its fault.
func matchError(c testCase, message string) error {
	quoted := lines(c.script)
	slices.SortFunc(quoted, func(a, b string) int { return len(b) - len(a) })
	said := message
	for _, line := range quoted {
		if line = strings.TrimSpace(line); strings.Contains(line, " ") {
			said = strings.ReplaceAll(said, line, "")
		}
	}
	for _, word := range c.words {
		if !strings.Contains(strings.ToLower(said), strings.ToLower(word)) {
			return fmt.Errorf("the message does not name %q: %s", word, message)
		}
	}
	return nil
}

func TestMatchNoticesDifferences(t *testing.T) {
	r := result{[]struct{ Name, Type string }{{"x", "DOUBLE NOT NULL"}}, []string{"+I [1]", "-U [1]", "+U [0.3]"}}
	for _, c := range []struct{ check, answer, fault string }{
		{"final", "x DOUBLE\n[0.30000000000000004]", ""},
		{"final", "x DOUBLE\n[0.31]", "row 1"},
		{"final", "x DOUBLE\n[0.3]\n[1]", "got nothing"},
		{"final", "x FLOAT\n[0.3]", "columns"},
		{"final", "x DOUBLE\ninsert-only\n[0.3]", "insert-only"},
		{"changelog", "x DOUBLE\n+I [1]\n-D [1]\n+I [0.3]", "row 2"},
	} {
		if err := r.match(testCase{check: c.check, answer: lines(c.answer)}, true); c.fault == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, c.fault)
		}
	}
	_, err := apply([]string{"-D [1]", "+I [1]"})
	assert.ErrorContains(t, err, "not there")
}
