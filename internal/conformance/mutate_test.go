package conformance

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/function"
)

var tokenPattern = regexp.MustCompile("'(?:[^']|'')*'|`[^`]*`|--[^\n]*\n|/\\*\\+|\\*/|\\d+(?:\\.\\d+)?(?:[eE]-?\\d+)?|[\\w$]+|[<>=|!]+|\\S")

// alternatives are tokens and phrases that can often stand in for each other.
var alternatives = [][]string{
	strings.Fields("+ - * / % || = <> < <= > >="),
	{"AND", "OR", "AND NOT", "IS DISTINCT FROM"},
	{"JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "JOIN LATERAL"},
	strings.Fields("LEFT RIGHT FULL INNER"),
	{"UNION", "EXCEPT", "INTERSECT"},
	{"SELECT", "SELECT DISTINCT", "SELECT *,", "SELECT RAND(),", "SELECT PROCTIME(),"},
	{"IN", "NOT IN", "> ALL", "= SOME"},
	strings.Fields("ASC DESC"), strings.Fields("ROWS RANGE"), strings.Fields("PRECEDING FOLLOWING"),
	strings.Fields("TUMBLE HOP CUMULATE SESSION"),
	strings.Fields("SECOND MINUTE HOUR DAY MONTH YEAR"),
	strings.Fields("COUNT SUM AVG MIN MAX FIRST_VALUE LAST_VALUE LISTAGG ARRAY_AGG COLLECT STDDEV_POP LAG LEAD FIRST LAST"),
	strings.Fields("ROW_NUMBER RANK DENSE_RANK"),
	strings.Fields("BOOLEAN TINYINT INT BIGINT FLOAT DOUBLE DECIMAL DECIMAL(38,38) STRING CHAR(3) BYTES DATE TIME TIMESTAMP TIMESTAMP(9) TIMESTAMP_LTZ " +
		"ARRAY<INT> MAP<STRING,INT> MULTISET<STRING> ROW<`a`INT>"),
}

var edgeValues = []string{
	"0", "1", "2", "-1", "38", "1000", "2147483647", "-2147483648", "9223372036854775807", "-9223372036854775808", "0.5", "1e308",
	"99999999999999999999999999999999999999", "CAST('NaN' AS DOUBLE)", "NULL", "TRUE", "FALSE", "''", "'0'", "'-1'", "'99'", "'%'", `'\'`, "'é𝄞'", "x'ff'",
	"DATE '9999-12-31'", "TIMESTAMP '0001-01-01 00:00:00'", "INTERVAL '99' YEAR", "ARRAY[NULL, 1]", "MAP[1, 'a']", "ROW(1, NULL)", "RAND()", "NOW()", "(SELECT 1)",
}

// mutator changes scripts with parts of others.
type mutator struct {
	lasts     [][]string // the tokens of each script's last statement
	functions []string
}

func newMutator(scripts []string) *mutator {
	m := &mutator{functions: function.Names()}
	for _, script := range scripts {
		tokens := tokenPattern.FindAllString(script, -1)
		m.lasts = append(m.lasts, tokens[lastStatement(tokens):])
	}
	return m
}

func lastStatement(tokens []string) (start int) {
	for i, token := range tokens[:max(len(tokens)-1, 0)] {
		if token == ";" {
			start = i + 1
		}
	}
	return start
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// mutate makes up to three changes, mostly to the last statement.
func (m *mutator) mutate(script string, random *rand.Rand) string {
	for range random.IntN(4) {
		tokens := tokenPattern.FindAllString(script, -1)
		if len(tokens) == 0 {
			break
		}
		start := lastStatement(tokens)
		if random.IntN(8) == 0 {
			start = 0
		}
		script = strings.Join(append(tokens[:start:start], m.change(tokens[start:], random)...), " ")
	}
	return script
}

func (m *mutator) change(tokens []string, random *rand.Rand) []string {
	at := random.IntN(len(tokens))
	token, end := tokens[at], termEnd(tokens, at)
	replace := func(end int, with ...string) []string { return slices.Concat(tokens[:at], with, tokens[end:]) }
	group := slices.IndexFunc(alternatives, func(words []string) bool { return slices.Contains(words, token) })
	switch choice := random.IntN(12); {
	case choice == 0:
		return enclose(tokens, random)
	case choice == 1:
		return replace(min(end+random.IntN(3), len(tokens)))
	case group >= 0:
		return replace(at+1, pick(random, alternatives[group]))
	case slices.Contains(m.functions, token):
		return replace(at+1, pick(random, m.functions))
	case token != "(" && !isOperand(token) && at+1 < len(tokens):
		return slices.Concat(tokens[:at+1], m.change(tokens[at+1:], random))
	case choice < 5:
		return replace(end, pick(random, edgeValues))
	case choice < 7:
		return replace(end, slices.Concat([]string{pick(random, m.functions), "("}, tokens[at:end],
			slices.Repeat([]string{",", pick(random, edgeValues)}, random.IntN(3)), []string{")"})...)
	case choice < 8:
		return replace(end, like(token, pick(random, m.lasts), random)...)
	}
	return replace(end, like(token, tokens, random)...)
}

// isOperand tells names and constants from keywords, which the cases write in upper case.
func isOperand(token string) bool {
	return token != strings.ToUpper(token) || strings.ContainsAny(token[:1], "'`0123456789")
}

// termEnd returns the end of the token at a place, or of the brackets that it opens.
func termEnd(tokens []string, at int) int {
	for depth := 0; at < len(tokens); {
		switch tokens[at] {
		case "(":
			depth++
		case ")":
			depth--
		}
		if at++; depth <= 0 {
			break
		}
	}
	return at
}

// like returns some brackets if the token opens any, and otherwise some operand.
func like(token string, tokens []string, random *rand.Rand) []string {
	for range tokens {
		if at := random.IntN(len(tokens)); token == "(" && tokens[at] == "(" || token != "(" && isOperand(tokens[at]) {
			return tokens[at:termEnd(tokens, at)]
		}
	}
	return nil
}

// enclose makes a query the input of another.
func enclose(tokens []string, random *rand.Rand) []string {
	outer := pick(random, []string{
		"EXPLAIN #", "SELECT DISTINCT * FROM (#)", "SELECT COUNT(*) FROM (#)", "(#) EXCEPT ALL (#)", "(#) UNION (#)",
		"SELECT * FROM (#) ORDER BY 1 DESC LIMIT 2", "SELECT * FROM (#) l NATURAL FULL JOIN (#) r", "SELECT * FROM (#) l WHERE EXISTS (#)",
		"SELECT * FROM (#) l, LATERAL (#) r", "CREATE MATERIALIZED VIEW m AS #; SELECT * FROM m",
	})
	return []string{strings.ReplaceAll(outer, "#", strings.TrimSuffix(strings.Join(tokens, " "), ";"))}
}
