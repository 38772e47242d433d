// Package function holds the built-in functions and operators of Flink SQL. One table of signatures
// gives each call its type and its kernel, words the errors, and generates docs/functions.md.
package function

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/expr"
)

// signature is one row of the table: a form in which some functions may be called.
type signature struct {
	names  string // separated by ", "
	syntax string // as parseSyntax describes
	// result is one of namedTypes, or "as x" for the type of the argument x.
	// Anything else is for the reader, and bind works the type out.
	result string
	bind   binder // nil for what only the planner can compute
	about  string
}

// section is a part of the table, and of the reference page.
type section struct {
	title      string
	aggregate  bool
	signatures []signature
}

func table() []section {
	return []section{
		comparisons(), logic(), conditionals(), conversions(), arithmetic(), mathematics(),
		stringParts(), stringBuilders(), patterns(), encodings(), datesAndTimes(), timeTexts(),
		collections(), jsonFunctions(),
		aggregates(), windowHelpers(),
	}
}

// form is a signature made ready for matching.
type form struct {
	signature
	pattern   []element
	aggregate bool
}

var formsByName = sync.OnceValue(func() map[string][]form {
	index := map[string][]form{}
	for _, part := range table() {
		for _, row := range part.signatures {
			for name := range strings.SplitSeq(row.names, ", ") {
				index[name] = append(index[name], form{row, parseSyntax(row.syntax), part.aggregate})
			}
		}
	}
	return index
})

// Call applies a scalar function or an operator to arguments, which are as ast.Call describes.
// It picks the form that fits and casts the arguments where that form needs it.
func Call(name string, args ...expr.Expr) (expr.Expr, error) {
	if IsAggregate(name) {
		return nil, invalid("the aggregate function %s is not allowed here", name)
	}
	return resolve(name, args)
}

// Names lists the functions in order, aggregates included and operators not.
func Names() []string {
	index := formsByName()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(index)), func(name string) bool {
		return !slices.ContainsFunc(index[name], func(f form) bool { return f.syntax == "@" || strings.HasPrefix(f.syntax, "@(") })
	})
}

func resolve(name string, args []expr.Expr) (expr.Expr, error) {
	forms := formsByName()[name]
	if len(forms) == 0 {
		return nil, invalid("unknown function %s%s", diag.Quote(name), diag.Suggest(name, Names()))
	}
	for _, f := range forms {
		if f.bind == nil {
			return nil, invalid("%s is not allowed here. %s", name, f.about)
		}
		if c, ok := match(f.pattern, args); ok {
			c.name, c.result = name, c.resultType(f.result)
			return f.bind(c)
		}
	}
	accepted := make([]string, len(forms))
	for i, f := range forms {
		accepted[i] = f.spell(name)
	}
	return nil, invalid("cannot apply %s to (%s); it takes %s", name, describe(args), strings.Join(accepted, " or "))
}

// describe lists the types of arguments for a message.
func describe(args []expr.Expr) string {
	const most = 12
	var words []string
	for _, arg := range args[:min(len(args), most)] {
		if keyword, ok := arg.(expr.Keyword); ok {
			words = append(words, string(keyword))
		} else {
			words = append(words, arg.Type().String())
		}
	}
	if len(args) > most {
		words = append(words, "...")
	}
	return strings.Join(words, ", ")
}

func invalid(format string, args ...any) error { return diag.Errorf(diag.ErrInvalid, format, args...) }
