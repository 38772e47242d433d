package surface

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const modulePath = "github.com/freshet-sql/freshet"

// folder is a package, with the files of every platform.
type folder struct{ files, tests []*ast.File }

// loadFolders returns the module's packages by their paths from its root, which is ".".
func loadFolders(t *testing.T) map[string]folder {
	t.Helper()
	folders, root := map[string]folder{}, os.DirFS("../..")
	require.NoError(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err == nil && entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata"):
			return fs.SkipDir
		case err != nil, path.Ext(name) != ".go":
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ParseComments|parser.SkipObjectResolution)
		f := folders[path.Dir(name)]
		if strings.HasSuffix(name, "_test.go") {
			f.tests = append(f.tests, file)
		} else {
			f.files = append(f.files, file)
		}
		folders[path.Dir(name)] = f
		return err
	}))
	require.Contains(t, folders, ".")
	return folders
}

// imports returns what a package imports: the module's own packages as they are in [loadFolders], and the others in full.
func (f folder) imports() (paths []string) {
	for _, file := range f.files {
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			paths = append(paths, path.Clean(strings.Replace(imported, modulePath, ".", 1)))
		}
	}
	return paths
}

func isInternal(name string) bool { return slices.Contains(strings.Split(name, "/"), "internal") }

// within reports whether a package is one of some others, or below one.
func within(name string, trees ...string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool { return name == tree || strings.HasPrefix(name, tree+"/") })
}
