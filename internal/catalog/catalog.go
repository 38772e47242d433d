// Package catalog holds the databases, tables and views that statements have declared.
package catalog

import (
	"maps"
	"slices"

	"github.com/freshet-sql/freshet/internal/ast"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/gofunc"
)

// The names that exist from the start.
const (
	DefaultCatalog  = "default_catalog"
	DefaultDatabase = "default_database"
)

// Name is the full name of a table or view.
type Name struct{ Database, Object string }

// String leaves out the default database.
func (n Name) String() string {
	if n.Database == DefaultDatabase {
		return n.Object
	}
	return n.Database + "." + n.Object
}

// Object is a [*Table] or a [*View].
type Object interface {
	header() *Header
	// Kind returns "table" or "view".
	Kind() string
}

// Header is what tables and views have in common.
type Header struct {
	Name Name
	// Temporary objects hide permanent ones of the same name.
	Temporary bool
	Comment   string
}

func (h *Header) header() *Header { return h }

// Catalog is a set of databases. It is not safe for concurrent use.
type Catalog struct {
	databases map[string]map[slot]Object
	// Functions belong to no database.
	Functions gofunc.Registry
	// Partial means that this is what [Catalog.Only] has left of another.
	Partial bool
}

type slot struct {
	name      string
	temporary bool
}

// New returns a catalog with only the default database.
func New() *Catalog {
	return &Catalog{databases: map[string]map[slot]Object{DefaultDatabase: {}}, Functions: gofunc.Registry{}}
}

// Only returns a copy for reading that has just the current database and what some paths stand for.
// So no list, and no suggestion in an error, can give another name away.
func (c *Catalog) Only(paths []ast.Path, current string) *Catalog {
	part := &Catalog{databases: map[string]map[slot]Object{current: {}}, Functions: c.Functions, Partial: true}
	for _, path := range paths {
		if name, err := c.Qualify(path, current); err == nil && c.Visible(name) != nil {
			if !part.HasDatabase(name.Database) {
				part.AddDatabase(name.Database)
			}
			part.Put(c.Visible(name))
		}
	}
	return part
}

// Databases lists the databases in order.
func (c *Catalog) Databases() []string { return slices.Sorted(maps.Keys(c.databases)) }

// HasDatabase reports whether a database exists.
func (c *Catalog) HasDatabase(name string) bool { return c.databases[name] != nil }

// AddDatabase creates a database that does not exist.
func (c *Catalog) AddDatabase(name string) { c.databases[name] = map[slot]Object{} }

// RemoveDatabase drops a database with all that it holds.
func (c *Catalog) RemoveDatabase(name string) { delete(c.databases, name) }

// CheckCatalog refuses any name but that of the one catalog.
func CheckCatalog(name ast.Ident) error {
	if name.Text != DefaultCatalog {
		return name.Errorf("unknown catalog %s; the only one is %q", diag.Quote(name.Text), DefaultCatalog)
	}
	return nil
}

// DatabaseName returns the database that a path names, whether or not it exists.
func DatabaseName(path ast.Path) (string, error) {
	switch len(path) {
	case 1:
		return path[0].Text, nil
	case 2:
		return path[1].Text, CheckCatalog(path[0])
	}
	return "", path[0].Errorf("%s has too many parts for the name of a database", diag.Quote(path.String()))
}

// Database returns the database that a path names, which must exist.
func (c *Catalog) Database(path ast.Path) (string, error) {
	name, err := DatabaseName(path)
	if err == nil && !c.HasDatabase(name) {
		err = path.Last().Errorf("unknown database %s%s", diag.Quote(name), diag.Suggest(name, c.Databases()))
	}
	return name, err
}

// Qualify completes the name of a table or view, whether or not it exists. Its database must.
func (c *Catalog) Qualify(path ast.Path, current string) (name Name, err error) {
	if name = (Name{current, path.Last().Text}); len(path) > 1 {
		name.Database, err = c.Database(path[:len(path)-1])
	}
	return name, err
}

// Get returns the temporary or the permanent object of a name, or nil.
func (c *Catalog) Get(name Name, temporary bool) Object {
	return c.databases[name.Database][slot{name.Object, temporary}]
}

// Visible returns the object that a name stands for in a query, or nil.
func (c *Catalog) Visible(name Name) Object {
	if object := c.Get(name, true); object != nil {
		return object
	}
	return c.Get(name, false)
}

// Find returns the object that a path stands for in a query. more lists other names that the
// writer may have meant.
func (c *Catalog) Find(path ast.Path, current string, more ...string) (Object, error) {
	name, err := c.Qualify(path, current)
	if err != nil {
		return nil, err
	}
	if object := c.Visible(name); object != nil {
		return object, nil
	}
	return nil, path[0].Errorf("unknown table %s%s", diag.Quote(path.String()),
		diag.Suggest(name.Object, append(c.Names(name.Database), more...)))
}

// Names lists the tables and views of a database in order.
func (c *Catalog) Names(database string) []string {
	var names []string
	for at := range c.databases[database] {
		names = append(names, at.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Objects returns the tables and views of a database in no particular order.
func (c *Catalog) Objects(database string) []Object {
	return slices.Collect(maps.Values(c.databases[database]))
}

// Put adds an object to its database, which must exist.
func (c *Catalog) Put(object Object) {
	h := object.header()
	c.databases[h.Name.Database][slot{h.Name.Object, h.Temporary}] = object
}

// Remove drops an object.
func (c *Catalog) Remove(object Object) {
	h := object.header()
	delete(c.databases[h.Name.Database], slot{h.Name.Object, h.Temporary})
}
