package freshet

import (
	"strings"

	"github.com/freshet-sql/freshet/internal/compose"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/settings"
)

// parse returns a request for each statement of a script. Only a query may be given an encoding.
func parse(text string, args []any, query bool) ([]engine.Request, error) {
	shared := engine.Request{Settings: settings.Values{}}
	var operands []any
	for _, arg := range args {
		switch arg := arg.(type) {
		case Setting:
			shared.Settings[arg.key] = arg.value
		case Encoding:
			if shared.Encoding = arg.mode(); !query || shared.Encoding == 0 {
				return nil, diag.Errorf(diag.ErrInvalid, "only Query takes an Encoding: AsRetract, AsUpsert or AsAppend")
			}
		case Restriction:
			if err := arg.apply(&shared, query); err != nil {
				return nil, err
			}
		case WhenBehind:
			return nil, diag.Errorf(diag.ErrInvalid, "only Query and Subscribe take a WhenBehind")
		default:
			operands = append(operands, arg)
		}
	}
	filled := compose.Fill(&diag.Script{Text: strings.TrimPrefix(text, "\uFEFF")}, operands, operand)
	script, err := filled.Parse()
	if err != nil {
		return nil, err
	}
	shared.Params = filled.Values()
	requests := make([]engine.Request, len(script.Statements))
	for i, statement := range script.Statements {
		requests[i] = shared
		requests[i].Statement, requests[i].Shown = statement, script.Shown[i]
	}
	return requests, nil
}

// operand returns what an argument puts in the place of its ?.
func operand(arg any, at diag.Pos) compose.Text {
	switch arg := arg.(type) {
	case Table:
		return compose.Format(at, "(%s)", arg.query(at))
	case Insert:
		return arg.statement(at)
	case Name:
		return compose.Names(at, "", string(arg))
	case Grouped:
		return compose.Failed(at.Errorf("GroupBy needs a Select after it"))
	case Setting, Encoding, Restriction:
		return compose.Failed(at.Errorf("a %T belongs among the arguments of the call that runs the table", arg))
	}
	return compose.Value(at, arg)
}

// parseOne is parse for a call that takes exactly one statement.
func parseOne(call, text string, args []any) (engine.Request, error) {
	requests, err := parse(text, args, call == "Query")
	switch {
	case err != nil:
		return engine.Request{}, err
	case len(requests) != 1:
		return engine.Request{}, diag.Errorf(diag.ErrInvalid, "%s takes exactly one statement, but was given %d", call, len(requests))
	}
	return requests[0], nil
}
