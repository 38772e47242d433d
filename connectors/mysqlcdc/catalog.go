package mysqlcdc

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/freshet-sql/freshet/connectors/internal/cdc"
	"github.com/freshet-sql/freshet/connectors/internal/sqldb"
	"github.com/freshet-sql/freshet/internal/diag"
)

// server is what reading needs to know of a server.
type server struct {
	uuid string
	// foldsNames is set if statements may name a table in any letter case.
	foldsNames bool
	// charsets holds the character set of each collation.
	charsets map[uint64]string
}

func describeServer(c *connection, needsLog bool) (server, error) {
	rows, err := c.query(`SHOW GLOBAL VARIABLES WHERE Variable_name IN ('server_uuid', 'lower_case_table_names',
		'log_bin', 'binlog_format', 'binlog_row_image', 'binlog_row_metadata', 'binlog_row_value_options')`)
	if err != nil {
		return server{}, err
	}
	variables := map[string]string{}
	for _, row := range rows {
		variables[row[0]] = row[1]
	}
	if needsLog {
		if err := checkSettings(variables); err != nil {
			return server{}, err
		}
	}
	s := server{uuid: variables["server_uuid"], foldsNames: variables["lower_case_table_names"] != "0", charsets: map[uint64]string{}}
	if rows, err = c.query("SELECT ID, CHARACTER_SET_NAME FROM information_schema.COLLATIONS"); err != nil {
		return server{}, err
	}
	for _, row := range rows {
		id, _ := strconv.ParseUint(row[0], 10, 64)
		s.charsets[id] = row[1]
	}
	return s, nil
}

func checkSettings(variables map[string]string) error {
	if variables["log_bin"] != "ON" {
		return errors.New("the server keeps no binary log: restart it with --log-bin")
	}
	var faults []error
	for _, setting := range []struct{ name, want string }{
		{"binlog_format", "ROW"}, {"binlog_row_image", "FULL"}, {"binlog_row_metadata", "FULL"}, {"binlog_row_value_options", ""},
	} {
		switch value, known := variables[setting.name]; {
		case !known:
			return fmt.Errorf("the server has no setting %s: this connector needs MySQL 8", setting.name)
		case value != setting.want:
			faults = append(faults, fmt.Errorf("the server has %s = %s: run SET PERSIST %[1]s = '%[3]s', and have its clients reconnect",
				setting.name, value, setting.want))
		}
	}
	return errors.Join(faults...)
}

// logEnd returns the end of the log, and checks that it is kept for the tables.
func (r *reader) logEnd(c *connection, tables []table) (place, error) {
	rows, err := c.query("SHOW BINARY LOG STATUS")
	if errorCode(err) == mysql.ER_PARSE_ERROR { // before 8.2
		rows, err = c.query("SHOW MASTER STATUS")
	}
	if err != nil {
		return place{}, err
	}
	if len(rows) == 0 {
		return place{}, errors.New("the server keeps no binary log: restart it with --log-bin")
	}
	file, offset, only, except := rows[0][0], rows[0][1], rows[0][2], rows[0][3]
	for _, t := range tables {
		listed := func(list string) bool { return slices.Contains(strings.Split(list, ","), t.name.Database) }
		if only != "" && !listed(only) || only == "" && listed(except) {
			return place{}, fmt.Errorf("the server does not log the database %s: change its --binlog-do-db or --binlog-ignore-db", diag.Quote(t.name.Database))
		}
	}
	n, err := strconv.ParseUint(offset, 10, 32)
	if err != nil {
		return place{}, fmt.Errorf("the log file %s is longer than a reader can start in: run FLUSH BINARY LOGS", file)
	}
	return place{File: file, Offset: uint32(n)}, nil
}

// table is a table of the server that some target stands for.
type table struct {
	name   cdc.Name
	engine string
	// read holds the columns that some target reads.
	read []column
}

func (t table) quoted() string { return sqldb.QuoteMySQL(t.name.Database, t.name.Table) }

func (r *reader) listTables(c *connection) ([]table, error) {
	rows, err := c.query("SELECT TABLE_SCHEMA, TABLE_NAME, ENGINE FROM information_schema.TABLES WHERE TABLE_TYPE = 'BASE TABLE' ORDER BY 1, 2")
	var tables []table
	for _, row := range rows {
		if name := (cdc.Name{Database: row[0], Table: row[1]}); len(r.changes.Matching(name)) > 0 {
			tables = append(tables, table{name: name, engine: row[2]})
		}
	}
	return tables, err
}

// findTables returns the tables to read, once it has checked that each fits its declarations.
func (r *reader) findTables(c *connection) ([]table, error) {
	tables, err := r.listTables(c)
	if err != nil {
		return nil, err
	}
	for _, target := range r.changes.Targets {
		if !slices.ContainsFunc(tables, func(t table) bool { return target.Matches(t.name) }) {
			return nil, target.NotFound()
		}
	}
	for i, t := range tables {
		columns, err := describeColumns(c, t.name)
		if err != nil {
			return nil, err
		}
		targets := r.changes.Matching(t.name)
		if _, err := bind(targets, t.name, columns, (*converter).fromSnapshot); err != nil {
			return nil, err
		}
		tables[i].read = slices.DeleteFunc(columns, func(c column) bool { return len(declarations(targets, c.name)) == 0 })
	}
	return tables, nil
}

func describeColumns(c *connection, name cdc.Name) ([]column, error) {
	rows, err := c.query(`SELECT COLUMN_NAME, DATA_TYPE, CHARACTER_SET_NAME, COALESCE(CHARACTER_OCTET_LENGTH, (NUMERIC_PRECISION + 7) DIV 8)
		FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? ORDER BY ORDINAL_POSITION`, name.Database, name.Table)
	columns := make([]column, len(rows))
	for i, row := range rows {
		width, _ := strconv.Atoi(row[3])
		columns[i] = column{name: row[0], dataType: row[1], charset: row[2], width: width}
	}
	return columns, err
}

// warnOfCascades tells of the foreign keys whose actions change a table. InnoDB does those behind the back of the log.
func (r *reader) warnOfCascades(c *connection) error {
	rows, err := c.query(`SELECT CONSTRAINT_SCHEMA, TABLE_NAME, CONSTRAINT_NAME FROM information_schema.REFERENTIAL_CONSTRAINTS
		WHERE DELETE_RULE NOT IN ('RESTRICT', 'NO ACTION') OR UPDATE_RULE NOT IN ('RESTRICT', 'NO ACTION')`)
	for _, row := range rows {
		if len(r.changes.Matching(cdc.Name{Database: row[0], Table: row[1]})) > 0 {
			r.Logger.Warn("MySQL does not log the rows that a foreign key deletes or updates, so they will be missed: change them with statements of their own",
				"table", row[0]+"."+row[1], "constraint", row[2])
		}
	}
	return err
}
