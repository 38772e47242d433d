package mysqlcdc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors/internal/cdc"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
)

// statementCheck finds the logged statements that change what is read, without logging the rows that they change.
type statementCheck struct {
	// database is the one that the statement's session uses.
	database string
	// targets returns those that stand for a table, or for any in its database if it has no name.
	targets func(cdc.Name) []*cdc.Target
}

// checkStatement never quotes the statement, which could hold a password.
func checkStatement(text, database string, targets func(cdc.Name) []*cdc.Target) error {
	c, t := statementCheck{database, targets}, tokenize(text)
	if t.accept("WITH") {
		rest := t
		t = t[min(len(rest.until("UPDATE", "DELETE")), len(t)):]
	}
	switch verb := strings.ToUpper(t.next()); verb {
	case "TRUNCATE":
		t.accept("TABLE")
		return c.vanished(t.name(database), "was emptied by TRUNCATE")
	case "DROP":
		return c.drop(t)
	case "RENAME":
		if t.accept("TABLE", "TABLES") {
			return c.rename(t)
		}
	case "ALTER":
		if t.accept("TABLE") {
			return c.alter(t)
		}
	case "LOAD", "INSERT", "REPLACE":
		if verb == "LOAD" {
			t.until("INTO")
		}
		t.skip("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "IGNORE", "INTO", "TABLE")
		return c.written(t.name(database))
	case "UPDATE", "DELETE":
		for tables := t.until("SET", "WHERE"); len(tables) > 0; {
			if tables.accept("FROM", "JOIN", "USING", "ON", "AS", "IGNORE", ",", "(", ")", "=") {
				continue
			}
			if err := c.written(tables.name(database)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c statementCheck) read(name cdc.Name) bool { return name.Table != "" && len(c.targets(name)) > 0 }

func (c statementCheck) written(name cdc.Name) error {
	if c.read(name) {
		return fmt.Errorf("a client changed %s with a binlog_format other than ROW: stop it from setting that, and %s", name, cdc.StartAfresh)
	}
	return nil
}

func (c statementCheck) vanished(name cdc.Name, how string) error {
	for _, target := range c.targets(name) {
		if !target.SkipTruncates {
			if name.Table == "" {
				name.Table = "*"
			}
			return cdc.Vanished(name, how)
		}
	}
	return nil
}

func (c statementCheck) drop(t tokens) error {
	wholeDatabase := t.accept("DATABASE", "SCHEMA")
	if !wholeDatabase && !t.accept("TABLE", "TABLES") {
		return nil
	}
	t.skip("IF", "EXISTS")
	if wholeDatabase {
		return c.vanished(cdc.Name{Database: t.next()}, "was dropped with its database")
	}
	for more := true; more; more = t.accept(",") {
		if err := c.vanished(t.name(c.database), "was dropped"); err != nil {
			return err
		}
	}
	return nil
}

func (c statementCheck) rename(t tokens) error {
	for more := true; more; more = t.accept(",") {
		from := t.name(c.database)
		t.accept("TO")
		if err := c.renamed(from, t.name(c.database)); err != nil {
			return err
		}
	}
	return nil
}

func (c statementCheck) renamed(from, to cdc.Name) error {
	if c.read(from) || c.read(to) {
		return cdc.Altered(from, "was renamed to "+to.String())
	}
	return nil
}

func (c statementCheck) alter(t tokens) error {
	name := t.name(c.database)
	for len(t) > 0 {
		if err := c.alteration(name, t.until(",")); err != nil {
			return err
		}
	}
	return nil
}

// alteration checks one clause of an ALTER TABLE.
func (c statementCheck) alteration(name cdc.Name, t tokens) error {
	verb := strings.ToUpper(t.next())
	switch {
	case verb == "EXCHANGE":
		if t.until("TABLE"); c.read(name) || c.read(t.name(c.database)) {
			return cdc.Altered(name, "has exchanged a partition with a table")
		}
	case verb == "IMPORT" && c.read(name):
		return cdc.Altered(name, "has imported a tablespace")
	case verb == "DISCARD", verb == "TRUNCATE", verb == "DROP" && t.at("PARTITION"):
		return c.vanished(name, "has lost a partition or tablespace")
	case t.at("INDEX", "KEY", "PRIMARY", "FOREIGN", "CHECK", "CONSTRAINT"):
	case verb == "RENAME" && !t.at("COLUMN"):
		t.accept("TO", "AS")
		return c.renamed(name, t.name(c.database))
	case slices.Contains([]string{"DROP", "RENAME", "CHANGE", "MODIFY"}, verb):
		t.accept("COLUMN")
		return c.columnChange(name, verb, t)
	}
	return nil
}

func (c statementCheck) columnChange(name cdc.Name, verb string, t tokens) error {
	column := t.next()
	fault := func(how string) error {
		return cdc.Altered(name, fmt.Sprintf("has had its column %s %s", diag.Quote(column), how))
	}
	declared := declarations(c.targets(name), column)
	switch t.accept("TO"); {
	case len(declared) == 0:
		return nil
	case verb == "DROP":
		return fault("dropped")
	case verb != "MODIFY" && !strings.EqualFold(t.next(), column):
		return fault("renamed")
	case verb != "RENAME" && slices.ContainsFunc(declared, func(as changelog.Type) bool { return !keepsValues(as, t) }):
		return fault("redefined in a way that may change its values")
	}
	return nil
}

// keepsValues reports whether values read as a type stay the same under a new definition of their column.
// It trusts the server's strict mode to refuse a value that no longer fits.
func keepsValues(declared changelog.Type, definition tokens) bool {
	if rest := definition; len(rest.until("AS")) < len(definition) { // it is computed anew
		return false
	}
	dataType := strings.ToLower(definition.next())
	var sizes [2]int
	if definition.accept("(") {
		sizes[0], _ = strconv.Atoi(definition.next())
		if definition.accept(",") {
			sizes[1], _ = strconv.Atoi(definition.next())
		}
	}
	switch dataType {
	case "tinyint", "smallint", "mediumint", "int", "integer", "bigint", "bool", "boolean":
		return types.IsInteger(declared) || declared.ID == changelog.TypeBoolean || declared.ID == changelog.TypeDecimal && declared.Scale == 0
	case "decimal", "numeric":
		return types.IsInteger(declared) || declared.ID == changelog.TypeDecimal && sizes[1] >= declared.Scale
	case "float":
		return declared.ID == changelog.TypeFloat && sizes[0] == 0
	case "double":
		return types.IsFloating(declared) && sizes[0] == 0
	case "varchar", "tinytext", "text", "mediumtext", "longtext", "enum":
		return types.IsText(declared)
	case "varbinary", "tinyblob", "blob", "mediumblob", "longblob":
		return types.IsBinary(declared)
	case "date":
		return declared.ID == changelog.TypeDate
	case "time":
		return declared.ID == changelog.TypeTime && sizes[0] >= declared.Precision
	case "datetime":
		return declared.ID == changelog.TypeTimestamp && sizes[0] >= declared.Precision
	case "timestamp":
		return declared.ID == changelog.TypeTimestampLTZ && sizes[0] >= declared.Precision
	}
	return false
}
