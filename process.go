package freshet

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/engine"
	"github.com/freshet-sql/freshet/internal/processdef"
	"github.com/freshet-sql/freshet/operators/process"
)

// CreateProcess declares a view whose rows are those that a Go function emits. Nothing runs until a query
// reads the view: the function and the SQL of its inputs then become steps of that query, with their own state.
// DROP VIEW removes it.
func (e *Engine) CreateProcess(ctx context.Context, name string, function process.Definition) error {
	path, err := parseName(name)
	if err != nil {
		return err
	}
	body, err := processBody(path.String(), processdef.Handle(function).Code())
	if err != nil {
		return processdef.Named(path.String(), err)
	}
	view := &ast.CreateView{Name: path, Query: &ast.Query{Body: body}, Text: "/* a process function in Go */"}
	_, err = e.core.Execute(ctx, engine.Request{Statement: view})
	return err
}

func processBody(name string, code processdef.Code) (*ast.Process, error) {
	if code == nil {
		return nil, diag.Errorf(diag.ErrInvalid, "its definition is empty; make one with process.Define")
	}
	function, err := code.Describe()
	if err != nil {
		return nil, err
	}
	body := &ast.Process{Name: name, Function: function, Code: code}
	for i, input := range function.Inputs {
		query, err := parseSource(input.Source)
		if err != nil {
			return nil, fmt.Errorf("input %d: %w", i+1, err)
		}
		body.Inputs = append(body.Inputs, query)
	}
	return body, nil
}

// parseSource reads a query, or the name of a table as a query for all of it.
func parseSource(source string) (*ast.Query, error) {
	if path, err := parseName(source); err == nil && (strings.Contains(source, "`") || !strings.ContainsFunc(source, unicode.IsSpace)) {
		return &ast.Query{Body: &ast.Select{Items: []ast.SelectItem{{Expr: &ast.Star{}}}, From: &ast.TableName{Path: path}}}, nil
	}
	request, err := parseOne("an input", source, nil)
	if err != nil {
		return nil, err
	}
	query, ok := request.Statement.(*ast.Query)
	if !ok {
		return nil, request.Statement.Position().Errorf("an input is a query, or the name of a table or view")
	}
	return query, nil
}
