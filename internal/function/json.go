package function

import (
	"fmt"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
	"github.com/freshet-sql/freshet/internal/function/jsonpath"
	"github.com/freshet-sql/freshet/internal/types"
	"github.com/freshet-sql/freshet/internal/vec"
)

func jsonFunctions() section {
	const (
		valueFallback = "{NULL|ERROR|DEFAULT any}"
		queryFallback = "{NULL|ERROR|EMPTY {ARRAY|OBJECT}}"
	)
	return section{title: "JSON", signatures: append([]signature{
		{"IS JSON", "string @ kind:[VALUE|OBJECT|ARRAY|SCALAR]", "BOOLEAN", bindIsJSON, "FALSE for NULL."},
		{"JSON_EXISTS", "@(json:string, path:string [error:{TRUE|FALSE|UNKNOWN|ERROR} ON ERROR])", "BOOLEAN", bindJSONExists,
			"Whether the path finds something other than null. FALSE ON ERROR by default."},
		{"JSON_VALUE", "@(json:string, path:string [RETURNING to:type] [empty:" + valueFallback + " ON EMPTY|error:" + valueFallback + " ON ERROR]...)",
			"STRING, or that type", bindJSONValue, "The scalar at the path. NULL by default if there is none."},
		{"JSON_QUERY", "@(json:string, path:string [RETURNING to:type] [wrap:{WITHOUT|WITH} when:[CONDITIONAL|UNCONDITIONAL] [ARRAY] WRAPPER] " +
			"[empty:" + queryFallback + " ON EMPTY|error:" + queryFallback + " ON ERROR]...)",
			"STRING or ARRAY<STRING>", bindJSONQuery, "The object or array at the path. A conditional wrapper goes around anything but an array."},
		{"JSON_QUOTE", "@(string)", "STRING", rowwise(strict, jsonQuote), "A JSON string in ASCII."},
		{"JSON_UNQUOTE", "@(string)", "STRING", rowwise(pure, jsonUnquote), "The text of a JSON string. Anything else stays as it is."},
	}, jsonBuilders()...)}
}

func bindIsJSON(c *call) (expr.Expr, error) {
	kind := c.word("kind")
	isKind := map[string]func(jsonpath.Value) bool{
		"OBJECT": jsonpath.Value.IsObject, "ARRAY": jsonpath.Value.IsArray, "SCALAR": jsonpath.Value.IsScalar,
	}[kind]
	return apply(c.name, total, perRow(func(r *row) (vec.Value, error) {
		document, ok := jsonpath.Parse(r.value(0).Text())
		return vec.BoolValue(ok && (isKind == nil || isKind(document))), nil
	}), c.result, append(c.args, c.parts["kind"]...)...), nil
}

func jsonQuote(r *row) (vec.Value, error) {
	return r.finish(jsonpath.AppendASCII(r.arena.Begin(), r.text(0)))
}

func jsonUnquote(r *row) (vec.Value, error) {
	if s := r.text(0); len(s) >= 2 && s[0] == '"' && s[len(s)-1] == '"' {
		if built, ok := jsonpath.AppendUnescaped(r.arena.Begin(), s[1:len(s)-1]); ok {
			return r.finish(built)
		}
	}
	return r.value(0), nil
}

// The functions with a path have these arguments after the document and the path. Each
// is a value of the result's type, or the keyword ERROR.
const (
	onEmpty = 2
	onError = 3
)

// jsonExtractor turns what a path found into a result, and reports whether it is of a kind that can be one.
type jsonExtractor func(r *row, found jsonpath.Value) (result vec.Value, ok bool)

// withPath binds a function that looks up a path. Its variant, if any, tells apart calls with the same arguments.
func withPath(c *call, empty, failed expr.Expr, extract jsonExtractor, variant ...expr.Expr) (expr.Expr, error) {
	if path, ok := constant(c.args[1]); ok {
		if _, err := jsonpath.Compile(path.Text()); err != nil && failed == expr.Keyword("ERROR") {
			return nil, invalid("%s: %w", c.name, err)
		}
	}
	return apply(c.name, lenient, perRowWith(func(env *expr.Env) rowFunc {
		paths := newTextCache(env, jsonpath.Compile)
		return func(r *row) (vec.Value, error) {
			if r.null(0) || r.null(1) {
				return vec.Null, nil
			}
			path, err := paths.get(r.text(1))
			if err == nil {
				return lookUpJSON(r, path, extract)
			}
			if r.mustFail(onError) {
				return vec.Null, err
			}
			return r.value(onError), nil
		}
	}), c.result, append([]expr.Expr{c.args[0], c.args[1], empty, failed}, variant...)...), nil
}

func (r *row) mustFail(on int) bool {
	_, keyword := r.call.Args[on].(expr.Keyword)
	return keyword
}

func lookUpJSON(r *row, path *jsonpath.Path, extract jsonExtractor) (vec.Value, error) {
	document, valid := jsonpath.Parse(r.text(0))
	problem := "has nothing"
	if !valid {
		problem = "is not JSON, so it has nothing"
	}
	if valid && document != jsonpath.Null {
		found, err := path.Find(document)
		if err != nil {
			return vec.Null, err
		}
		if found != "" && found != jsonpath.Null {
			if result, ok := extract(r, found); ok {
				return result, nil
			}
			problem = "has the wrong kind of value"
		}
	}
	on := onError
	if path.Lax && document != jsonpath.Null {
		on = onEmpty
	}
	if r.mustFail(on) {
		return vec.Null, fmt.Errorf("%s %s at the path %s", diag.Quote(r.text(0)), problem, diag.Quote(r.text(1)))
	}
	return r.value(on), nil
}

func bindJSONExists(c *call) (expr.Expr, error) {
	failed := map[string]expr.Expr{
		"": expr.Bool(false), "FALSE": expr.Bool(false), "TRUE": expr.Bool(true), "UNKNOWN": expr.Null(c.result), "ERROR": expr.Keyword("ERROR"),
	}[c.word("error")]
	return withPath(c, expr.Bool(false), failed, func(*row, jsonpath.Value) (vec.Value, bool) { return vec.BoolValue(true), true })
}

// returning sets the result to the type after RETURNING, or to STRING.
func (c *call) returning() {
	if c.result = types.String; c.part("to") != nil && !types.IsText(c.part("to").Type()) {
		c.result = c.part("to").Type()
	}
}

// fallbacks returns the arguments for the clauses ON EMPTY and ON ERROR.
func (c *call) fallbacks() (empty, failed expr.Expr, err error) {
	if empty, err = c.fallback("empty"); err == nil {
		failed, err = c.fallback("error")
	}
	return empty, failed, err
}

func (c *call) fallback(label string) (expr.Expr, error) {
	switch clause := c.parts[label]; c.word(label) {
	case "ERROR":
		return clause[0], nil
	case "DEFAULT":
		return Cast(clause[1], c.result)
	case "EMPTY":
		array := clause[1] == expr.Keyword("ARRAY")
		switch {
		case types.IsText(c.result) && array:
			return expr.Text("[]"), nil
		case types.IsText(c.result):
			return expr.Text("{}"), nil
		case array:
			return &expr.Literal{Value: vec.StringValue(""), DataType: c.result}, nil
		}
		return nil, invalid("%s cannot return EMPTY OBJECT as %s", c.name, c.result)
	}
	return expr.Null(c.result), nil
}

func bindJSONValue(c *call) (expr.Expr, error) {
	c.returning()
	parse := textParser(c.result)
	if parse == nil && !types.IsText(c.result) {
		return nil, invalid("JSON_VALUE cannot return %s", c.result)
	}
	empty, failed, err := c.fallbacks()
	if err != nil {
		return nil, err
	}
	return withPath(c, empty, failed, func(r *row, found jsonpath.Value) (vec.Value, bool) {
		if !found.IsScalar() {
			return vec.Null, false
		}
		text := r.arena.Finish(found.AppendText(r.arena.Begin()))
		if parse == nil {
			return vec.StringValue(text), true
		}
		value, ok := parse(r, text)
		_, fraction, _ := strings.Cut(text, ".")
		return value, ok && (!types.IsInteger(c.result) || strings.Trim(fraction, "0") == "")
	})
}

func bindJSONQuery(c *call) (expr.Expr, error) {
	c.returning()
	listed := c.result.ID == changelog.TypeArray && types.IsText(types.Element(c.result))
	if listed {
		c.result = types.Array(types.String)
	} else if !types.IsText(c.result) {
		return nil, invalid("JSON_QUERY returns STRING or ARRAY<STRING>, not %s", c.result)
	}
	empty, failed, err := c.fallbacks()
	if err != nil {
		return nil, err
	}
	wraps, always := c.word("wrap") == "WITH", c.word("when") != "CONDITIONAL"
	return withPath(c, empty, failed, func(r *row, found jsonpath.Value) (vec.Value, bool) {
		if wraps && (always || !found.IsArray()) {
			found = "[" + found + "]"
		}
		if listed {
			return listElements(r, found), found.IsArray()
		}
		return vec.StringValue(r.arena.Finish(found.AppendTo(r.arena.Begin()))), !found.IsScalar()
	}, slices.Concat(c.parts["wrap"], c.parts["when"])...)
}

func listElements(r *row, array jsonpath.Value) vec.Value {
	var text []byte
	built := r.arena.Begin()
	for _, element := range array.Children() {
		text = element.AppendText(text[:0])
		built = vec.AppendItem(built, textOrNull(vec.View(text), element != jsonpath.Null))
	}
	return vec.StringValue(r.arena.Finish(built))
}
