package surface

import (
	"go/ast"
	"go/doc"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func publicFolders(t *testing.T) map[string]folder {
	t.Helper()
	folders := loadFolders(t)
	for name, f := range folders {
		if isInternal(name) || f.files[0].Name.Name == "main" {
			delete(folders, name)
		}
	}
	return folders
}

func TestPublicPackagesHaveADocCommentAndAnExample(t *testing.T) {
	for name, f := range publicFolders(t) {
		documents := func(file *ast.File) bool { return strings.HasPrefix(file.Doc.Text(), "Package "+file.Name.Name+" ") }
		assert.True(t, slices.ContainsFunc(f.files, documents), "%s has no doc comment", name)
		runs := func(example *doc.Example) bool { return example.Output != "" }
		assert.True(t, slices.ContainsFunc(doc.Examples(f.tests...), runs), "%s has no example with an output", name)
	}
}

// The engine's entry points may change, because an outside program has no way to make their arguments.
// Everywhere else, a signature with an internal type would be of no use to it.
func TestOnlyTheEnginesEntryPointsUseInternalTypes(t *testing.T) {
	for name, f := range publicFolders(t) {
		for _, file := range f.files {
			for _, declaration := range file.Decls {
				function, ok := declaration.(*ast.FuncDecl)
				if !ok || !isExported(function) {
					continue
				}
				if id := name + "." + function.Name.Name; slices.Contains([]string{"sql", "planner", "operators"}, name) && id != "sql.Check" {
					assert.True(t, namesInternal(file, function.Type.Params), "any program can call %s", id)
				} else {
					assert.False(t, namesInternal(file, function.Type), "%s shows an internal type", id)
				}
			}
		}
	}
}

// isExported reports whether a function is, and also the type that it is a method of.
func isExported(function *ast.FuncDecl) bool {
	if function.Recv != nil {
		for node := range ast.Preorder(function.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name.IsExported() && function.Name.IsExported()
			}
		}
	}
	return function.Name.IsExported()
}

func namesInternal(file *ast.File, signature ast.Node) bool {
	for node := range ast.Preorder(signature) {
		selector, ok := node.(*ast.SelectorExpr)
		if ok && slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool {
			imported, _ := strconv.Unquote(spec.Path.Value)
			return isInternal(imported) && path.Base(imported) == selector.X.(*ast.Ident).Name
		}) {
			return true
		}
	}
	return false
}
