package postgrescdc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/connectors/internal/cdc"
	"github.com/freshet-sql/freshet/connectors/internal/sqldb"
	"github.com/freshet-sql/freshet/internal/diag"
)

// publish makes the reader's own publication, or checks the one that the options name.
func (r *reader) publish(s session) error {
	if r.publication != "" {
		return r.checkPublication(s, false)
	}
	if err := r.sweepPublications(s); err != nil {
		return err
	}
	// Partitions are published under their own names, since a TRUNCATE of one is otherwise not sent.
	err := s.run(r.createPublication())
	if errorCode(err) == insufficientPrivilege {
		return fmt.Errorf("%w: have the owner of the tables run CREATE PUBLICATION, and name that in 'debezium.publication.name'", err)
	}
	return err
}

func (r *reader) createPublication() string {
	tables := make([]string, len(r.catalog.tables))
	for i, t := range r.catalog.tables {
		tables[i] = t.quoted()
	}
	return "CREATE PUBLICATION " + sqldb.Quote(r.publicationName()) + " FOR TABLE " + strings.Join(tables, ", ")
}

// sweepPublications drops those whose temporary slots have ended with a crash. Each is named after the process that served its slot.
func (r *reader) sweepPublications(s session) error {
	rows, err := s.query(`SELECT pubname FROM pg_publication
		WHERE pubname ~ ('^' || $1 || '_tmp_[0-9]+$') AND pg_has_role(pubowner, 'USAGE')
		AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE pubname = $1 || '_tmp_' || pid)`, r.slotPrefix)
	for _, row := range rows {
		// Another reader may be dropping it too, and if neither does it only takes a row of the catalog.
		_ = s.run("DROP PUBLICATION IF EXISTS " + sqldb.Quote(row[0]))
	}
	return err
}

// checkPublication checks that every change to the tables is sent. When reading resumes, a pattern may match newer tables that are not.
func (r *reader) checkPublication(s session, resuming bool) error {
	name := r.publicationName()
	rows, err := s.query("SELECT pubinsert AND pubupdate AND pubdelete AND pubtruncate AND NOT pubviaroot FROM pg_publication WHERE pubname = $1", name)
	switch {
	case err != nil:
		return err
	case len(rows) == 0 && resuming:
		return fmt.Errorf("the publication %s is gone: %s", diag.Quote(name), cdc.StartAfresh)
	case len(rows) == 0:
		return fmt.Errorf("there is no publication %s: run %s", diag.Quote(name), r.createPublication())
	case rows[0][0] != "t":
		return fmt.Errorf("the publication %s leaves out changes: run ALTER PUBLICATION %s SET "+
			"(publish = 'insert, update, delete, truncate', publish_via_partition_root = false)", diag.Quote(name), sqldb.Quote(name))
	}
	// Before version 15 there is no rowfilter, which through JSON is just NULL.
	rows, err = s.query(`SELECT c.oid FROM pg_publication_tables p
		JOIN pg_namespace n ON n.nspname = p.schemaname JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = p.tablename
		WHERE p.pubname = $1 AND to_json(p) ->> 'rowfilter' IS NULL`, name)
	if err != nil {
		return err
	}
	unpublished := map[*table]bool{}
	published := map[uint32]bool{}
	for _, row := range rows {
		published[parseOID(row[0])] = true
	}
	for oid, rel := range r.catalog.relations {
		unpublished[rel.table] = unpublished[rel.table] || rel.stored && !published[oid]
	}
	for _, t := range r.catalog.tables {
		if unpublished[t] {
			if err := r.checkUnpublished(t, resuming, unpublished); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) checkUnpublished(t *table, resuming bool, unpublished map[*table]bool) error {
	name := r.publicationName()
	if !resuming {
		return fmt.Errorf("the publication %s does not have all the rows of %s: add the table to it, with no WHERE clause", diag.Quote(name), t.name)
	}
	for _, target := range r.changes.Matching(t.name) {
		if !slices.ContainsFunc(r.catalog.tables, func(other *table) bool { return target.Matches(other.name) && !unpublished[other] }) {
			return cdc.Altered(t.name, "has been replaced, or taken out of the publication "+diag.Quote(name))
		}
	}
	r.warnOfNewTable(t)
	return nil
}

func (r *reader) warnOfNewTable(t *table) {
	r.Logger.Warn("a table matches but is newer than the snapshot, so it is only read if it is published", "table", t.name.Schema+"."+t.name.Table)
}
