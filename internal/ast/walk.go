package ast

import (
	"iter"
	"reflect"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/vec"
)

// All yields a node of a parsed script and every node below it, each before its parts.
// It goes by reflection, so that a new kind of node cannot be missed.
func All(root Node) iter.Seq[Node] {
	return func(yield func(Node) bool) { walk(reflect.ValueOf(root), yield) }
}

func walk(v reflect.Value, yield func(Node) bool) bool {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() || v.IsZero() {
		return true
	}
	switch node := v.Interface().(type) {
	case diag.Pos, changelog.Type, vec.Value:
		return true
	case Node:
		if !yield(node) {
			return false
		}
	}
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			if !walk(v.Field(i), yield) {
				return false
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			if !walk(v.Index(i), yield) {
				return false
			}
		}
	}
	return true
}

// Written returns the tables that a statement writes.
func Written(statement Statement) (tables []Path) {
	switch statement := statement.(type) {
	case *Insert:
		return []Path{statement.Table}
	case *StatementSet:
		for _, insert := range statement.Inserts {
			tables = append(tables, insert.Table)
		}
	case *CreateTable:
		if statement.As != nil {
			return []Path{statement.Name}
		}
	}
	return tables
}

// Writes reports whether a statement writes tables.
func Writes(statement Statement) bool { return Written(statement) != nil }
