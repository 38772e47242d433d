package cluster

import (
	"cmp"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
)

// mostMessageBytes keeps out of a message the whole plans and grammars that Flink may add to it.
const mostMessageBytes = 1200

// censor hides a script's secrets in what Flink says, which may quote any option.
type censor struct{ secrets *strings.Replacer }

func newCensor(script *ast.Script) censor {
	var secrets []string
	for _, statement := range script.Statements {
		for node := range ast.All(statement) {
			switch option := node.(type) {
			case ast.Option:
				secrets = append(secrets, secretsIn(option)...)
			case *ast.Option: // of a SET
				secrets = append(secrets, secretsIn(*option)...)
			}
		}
	}
	// Of two that start alike, the longer must be tried first.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		if secret != "" {
			pairs = append(pairs, strings.ReplaceAll(secret, "'", "''"), diag.Hidden, secret, diag.Hidden)
		}
	}
	return censor{strings.NewReplacer(pairs...)}
}

// secretsIn returns the parts of a value that [diag.Redact] hides, and what those have in double quotes, as a JAAS entry does.
func secretsIn(option ast.Option) (secrets []string) {
	shown := strings.Split(diag.Redact(option.Key, option.Value), diag.Hidden)
	rest := strings.TrimPrefix(option.Value, shown[0])
	for _, next := range shown[1:] {
		end := max(strings.LastIndex(rest, next), 0)
		secrets, rest = append(secrets, rest[:end]), strings.TrimPrefix(rest[end:], next)
	}
	for _, secret := range secrets {
		parameter, _, _ := strings.Cut(secret, "&")
		secrets = append(secrets, parameter)
		for i, part := range strings.Split(secret, `"`) {
			if i%2 == 1 {
				secrets = append(secrets, part)
			}
		}
	}
	return secrets
}

// show returns a message on one line, without secrets, and cut short if it is long.
func (c censor) show(message string) string {
	message, _, _ = strings.Cut(c.secrets.Replace(message), "Was expecting")
	message = strings.Join(strings.Fields(message), " ")
	if len(message) > mostMessageBytes {
		message = strings.ToValidUTF8(message[:mostMessageBytes], "") + " ..."
	}
	return strings.TrimSpace(message)
}
