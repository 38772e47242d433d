package postgrescdc

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/freshet-sql/freshet/connectors/internal/cdc"
	"github.com/freshet-sql/freshet/connectors/internal/sqldb"
	"github.com/freshet-sql/freshet/internal/diag"
)

// catalog describes, as of one moment, the tables that some target stands for.
type catalog struct {
	tables []*table
	// relations holds the tables and their partitions, by OID.
	relations map[uint32]relation
}

type table struct {
	oid         uint32
	name        cdc.Name
	partitioned bool
	columns     []column
}

// relation is a table or one of its partitions.
type relation struct {
	table *table
	name  cdc.Name
	// identity lists the columns whose old values are logged, unless full is set.
	full     bool
	identity []string
	// stored is unset for what only holds partitions.
	stored bool
}

// quoted names the rows of a table, which include those of partitions but not those of tables that inherit from it.
func (t *table) quoted() string {
	if t.partitioned {
		return sqldb.Quote(t.name.Schema, t.name.Table)
	}
	return "ONLY " + sqldb.Quote(t.name.Schema, t.name.Table)
}

func parseOID(text string) uint32 {
	oid, _ := strconv.ParseUint(text, 10, 32)
	return uint32(oid)
}

func formatOID(oid uint32) string { return strconv.FormatUint(uint64(oid), 10) }

func (r *reader) loadCatalog(s session) (*catalog, error) {
	rows, err := s.query(`SELECT c.oid, n.nspname, c.relname, c.relkind = 'p'
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE c.relkind IN ('r', 'p') AND c.relpersistence <> 't' AND n.nspname NOT IN ('pg_catalog', 'information_schema')
		ORDER BY (SELECT count(*) FROM pg_partition_ancestors(c.oid)), 2, 3`)
	if err != nil {
		return nil, err
	}
	c := &catalog{relations: map[uint32]relation{}}
	for _, row := range rows {
		t := &table{oid: parseOID(row[0]), name: cdc.Name{Database: r.database, Schema: row[1], Table: row[2]}, partitioned: row[3] == "t"}
		targets := r.changes.Matching(t.name)
		if whole, isPartition := c.relations[t.oid]; isPartition {
			// A pattern that matches both a table and its partitions means each row once.
			if i := slices.IndexFunc(targets, func(target *cdc.Target) bool { return !target.Matches(whole.table.name) }); i >= 0 {
				return nil, diag.InTable(targets[i].Name, fmt.Errorf("%s cannot be read together with its partition %s: read just the first, and filter it", whole.table.name, t.name))
			}
		} else if len(targets) > 0 {
			if err := c.add(s, t); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

func (c *catalog) add(s session, t *table) (err error) {
	if t.columns, err = loadColumns(s, t.oid); err != nil {
		return err
	}
	rows, err := s.query(`SELECT c.oid, n.nspname, c.relname, c.relreplident = 'f', c.relkind <> 'p', a.attname
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		LEFT JOIN pg_index i ON i.indrelid = c.oid AND i.indimmediate
			AND (c.relreplident = 'd' AND i.indisprimary OR c.relreplident = 'i' AND i.indisreplident)
		LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = ANY (i.indkey[:i.indnkeyatts - 1])
		WHERE c.oid IN (SELECT $1::oid UNION SELECT relid::oid FROM pg_partition_tree($1::oid))`, formatOID(t.oid))
	for _, row := range rows {
		oid := parseOID(row[0])
		c.relations[oid] = relation{
			table: t, name: cdc.Name{Database: t.name.Database, Schema: row[1], Table: row[2]},
			full: row[3] == "t", stored: row[4] == "t", identity: append(c.relations[oid].identity, row[5]),
		}
	}
	c.tables = append(c.tables, t)
	return err
}

// findTables loads the catalog, and checks that each target has tables that fit it.
func (r *reader) findTables(s session) (err error) {
	if r.catalog, err = r.loadCatalog(s); err != nil {
		return err
	}
	for _, target := range r.changes.Targets {
		if !slices.ContainsFunc(r.catalog.tables, func(t *table) bool { return target.Matches(t.name) }) {
			return target.NotFound()
		}
	}
	for _, t := range r.catalog.tables {
		if _, err := r.bindSnapshot(t, t.columns); err != nil {
			return err
		}
	}
	return nil
}

// checkIdentities checks that the log will hold enough of each old row. It has to come before a table
// is published, since the server refuses to update a published table that has no replica identity.
func (r *reader) checkIdentities() error {
	for _, rel := range r.catalog.relations {
		if rel.stored {
			if err := r.checkIdentity(rel); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) checkIdentity(rel relation) error {
	for _, target := range r.changes.Matching(rel.table.name) {
		keyLogged := !slices.ContainsFunc(target.PrimaryKey, func(i int) bool {
			return target.Columns[i].Metadata == "" && findName(rel.identity, target.Columns[i].Name) < 0
		})
		if rel.full || target.Upsert && keyLogged && cmp.Or(rel.identity...) != "" {
			continue
		}
		remedy := ", or give the table its PRIMARY KEY and 'changelog-mode' = 'upsert'"
		if target.Upsert {
			remedy = ", or declare the same PRIMARY KEY as the database has"
		}
		return fmt.Errorf("the log does not hold the old rows of %s: run ALTER TABLE %s REPLICA IDENTITY FULL%s",
			rel.name, sqldb.Quote(rel.name.Schema, rel.name.Table), remedy)
	}
	return nil
}

// refresh loads the catalog again, and fails if rows or values have changed in a way that the log does not show.
func (r *reader) refresh(s session) error {
	now, err := r.loadCatalog(s)
	if err != nil {
		return err
	}
	for oid, was := range r.catalog.relations {
		switch is, found := now.relations[oid]; {
		case !found && r.mindsLoss(was.table.name):
			return cdc.Vanished(was.name, "was dropped, renamed or detached")
		case !found:
			now.relations[oid] = was // the log may still have changes to it
		case oid == was.table.oid:
			if err := compareColumns(was.table, is.table, r.changes.Matching(was.table.name)); err != nil {
				return err
			}
		}
	}
	for _, t := range now.tables {
		if _, known := r.catalog.relations[t.oid]; !known {
			r.warnOfNewTable(t)
		}
	}
	r.catalog = now
	return nil
}

func compareColumns(was, is *table, targets []*cdc.Target) error {
	for _, old := range columnsRead(was.columns, targets) {
		i := slices.IndexFunc(is.columns, func(c column) bool { return c.number == old.number && c.name == old.name })
		switch {
		case i < 0:
			return cdc.Altered(was.name, fmt.Sprintf("has had its column %s dropped or renamed", diag.Quote(old.name)))
		case !keepsValues(old, is.columns[i]):
			return cdc.Altered(was.name, fmt.Sprintf("has had its column %s changed from %s to %s", diag.Quote(old.name), old.spelled, is.columns[i].spelled))
		}
	}
	return nil
}
