package jdbc

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
)

// table is a declaration whose options have been read.
type table struct {
	connectors.Table
	dialect  *dialect
	database Database
	login    Login
	name     tableName

	bounds *bounds
	cache  cachePolicy

	flushRows     int64
	flushInterval time.Duration
	exactlyOnce   bool
	progress      tableName
}

// bounds keep a scan to the rows whose column lies between them, or on them.
type bounds struct {
	column       int
	lower, upper int64
}

func newTable(declared connectors.Table, databases []Database) (*table, error) {
	options := declared.Options
	declared.Zone = cmp.Or(declared.Zone, time.UTC)
	t := &table{
		Table:         declared,
		login:         Login{options.Require("url"), options.Text("username", ""), options.Text("password", "")},
		name:          readName(options, "table-name", options.Require("table-name")),
		bounds:        readBounds(declared),
		cache:         readCachePolicy(options),
		flushRows:     count(options, "sink.buffer-flush.max-rows", 4096),
		flushInterval: options.Duration("sink.buffer-flush.interval", time.Second),
		exactlyOnce:   options.Choice("sink.delivery-guarantee", "at-least-once", "exactly-once") == "exactly-once",
		progress:      readName(options, "sink.progress-table", options.Text("sink.progress-table", "freshet_progress")),
	}
	// These tune Flink's connections and retries. They change no result, so a table that has them is accepted.
	options.Text("driver", "")
	options.Bool("scan.auto-commit", true)
	options.Duration("connection.max-retry-timeout", 0)
	for _, key := range []string{"scan.fetch-size", "scan.partition.num", "lookup.max-retries", "sink.max-retries", "sink.parallelism"} {
		options.Int(key, 0)
	}
	if _, given := options.Lookup("url"); !given {
		return nil, options.Err()
	}
	if err := t.chooseDatabase(databases); err != nil {
		return nil, err
	}
	for _, c := range t.Columns {
		switch {
		case c.Metadata != "":
			return nil, invalid("the column %s is METADATA, and the connector 'jdbc' has none", diag.Quote(c.Name))
		case !t.dialect.stores(c.Type):
			return nil, invalid("the column %s is %s, which the connector 'jdbc' cannot keep in %s", diag.Quote(c.Name), c.Type, t.dialect.name)
		}
	}
	return t, nil
}

func invalid(format string, args ...any) error { return diag.Errorf(diag.ErrInvalid, format, args...) }

func (t *table) chooseDatabase(databases []Database) error {
	if t.dialect = dialectOf(t.login.URL); t.dialect == nil {
		return invalid("the option 'url' must start with jdbc:mysql:, jdbc:postgresql: or jdbc:sqlite:")
	}
	i := slices.IndexFunc(databases, func(d Database) bool { return d.serves(t.login.URL, t.dialect) })
	if i < 0 {
		return invalid("the connector 'jdbc' was given neither a Driver for %s nor a Pool with this 'url'", t.dialect.name)
	}
	t.database = databases[i]
	return nil
}

func count(options *connectors.Options, key string, fallback int64) int64 {
	n := options.Int(key, fallback)
	if n < 0 {
		options.Refuse(key, errors.New("it must not be negative"))
	}
	return n
}

func readBounds(declared connectors.Table) *bounds {
	const column, lower, upper = "scan.partition.column", "scan.partition.lower-bound", "scan.partition.upper-bound"
	options := declared.Options
	name, given := options.Lookup(column)
	_, hasLower := options.Lookup(lower)
	if _, hasUpper := options.Lookup(upper); !given && !hasLower && !hasUpper {
		return nil
	}
	for _, key := range []string{column, lower, upper} {
		options.Require(key)
	}
	b := &bounds{
		column: slices.IndexFunc(declared.Columns, func(c connectors.Column) bool { return c.Name == name && types.IsInteger(c.Type) }),
		lower:  options.Int(lower, 0), upper: options.Int(upper, 0),
	}
	if given && b.column < 0 {
		options.Refuse(column, errors.New("want a column of whole numbers"))
	}
	if hasLower && b.lower > b.upper {
		options.Refuse(lower, fmt.Errorf("it is above '%s'", upper))
	}
	return b
}

// tableName is the name of a table, after that of its schema if it has one.
type tableName []string

const namePart = "(\"(?:[^\"\x00]|\"\")+\"|`(?:[^`\x00]|``)+`|[^.\"`\x00][^.\x00]*)"

var qualifiedName = regexp.MustCompile(`^(?:` + namePart + `\.)?` + namePart + `$`)

func readName(options *connectors.Options, key, text string) tableName {
	match := qualifiedName.FindStringSubmatch(text)
	if match == nil {
		if _, given := options.Lookup(key); given {
			options.Refuse(key, errors.New("want table or schema.table, with quotes round a part that has a dot"))
		}
		return nil
	}
	var name tableName
	for _, part := range match[1:] {
		switch {
		case part == "":
			continue
		case part[0] == '"' || part[0] == '`':
			part = strings.ReplaceAll(part[1:len(part)-1], part[:1]+part[:1], part[:1])
		}
		name = append(name, part)
	}
	return name
}

func (t *table) fields(positions []int) []changelog.Field {
	return pick(positions, func(i int) changelog.Field { return t.Columns[i].Field })
}

func (t *table) allColumns() []int {
	all := make([]int, len(t.Columns))
	for i := range all {
		all[i] = i
	}
	return all
}

func pick[From, To any](items []From, of func(From) To) []To {
	picked := make([]To, len(items))
	for i, item := range items {
		picked[i] = of(item)
	}
	return picked
}
