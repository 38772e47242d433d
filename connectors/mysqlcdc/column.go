package mysqlcdc

import (
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/connectors/internal/cdc"
	"github.com/freshet-sql/freshet/connectors/internal/sqldb"
	"github.com/freshet-sql/freshet/internal/vec"
)

// column is a column of the server's, as either its catalog or its log describes it.
type column struct {
	name string
	// dataType is a name as in information_schema.COLUMNS, though the log does not tell all of those apart.
	dataType string
	// charset is empty unless the column holds text.
	charset string
	// width counts the bytes of a BINARY or BIT.
	width int
	// labels are those of an ENUM or SET in the log.
	labels []string
}

func (c column) class() sqldb.Class {
	switch c.dataType {
	case "tinyint", "smallint", "mediumint", "int", "bigint", "year", "bit":
		return sqldb.Integer
	case "decimal":
		return sqldb.Decimal
	case "float", "double":
		return sqldb.Float
	case "date":
		return sqldb.Date
	case "time":
		return sqldb.Time
	case "datetime":
		return sqldb.DateTime
	case "timestamp":
		return sqldb.Instant
	case "char", "varchar", "tinytext", "text", "mediumtext", "longtext", "enum", "set", "json":
		return sqldb.Text
	}
	return sqldb.Bytes
}

// loggedColumns describes the columns of the rows that follow a table map.
func loggedColumns(table *replication.TableMapEvent, charsets map[uint64]string) []column {
	collations, labelCollations := table.CollationMap(), table.EnumSetCollationMap()
	enums, sets := table.EnumStrValueMap(), table.SetStrValueMap()
	columns := make([]column, len(table.ColumnName))
	for i, name := range table.ColumnName {
		c, meta := column{name: string(name)}, int(table.ColumnMeta[i])
		switch code := table.ColumnType[i]; {
		case table.IsEnumColumn(i):
			c.dataType, c.charset, c.labels = "enum", charsets[labelCollations[i]], enums[i]
		case table.IsSetColumn(i):
			c.dataType, c.charset, c.labels = "set", charsets[labelCollations[i]], sets[i]
		case table.IsCharacterColumn(i) && charsets[collations[i]] != "binary":
			c.dataType, c.charset = "text", charsets[collations[i]]
		case code == mysql.MYSQL_TYPE_STRING:
			c.dataType, c.width = "binary", meta&0xff
		case code == mysql.MYSQL_TYPE_BIT:
			c.dataType, c.width = "bit", meta>>8+(meta&0xff+7)/8
		default:
			c.dataType = loggedType(code)
		}
		columns[i] = c
	}
	return columns
}

func loggedType(code byte) string {
	switch code {
	case mysql.MYSQL_TYPE_TINY, mysql.MYSQL_TYPE_SHORT, mysql.MYSQL_TYPE_INT24, mysql.MYSQL_TYPE_LONG, mysql.MYSQL_TYPE_LONGLONG, mysql.MYSQL_TYPE_YEAR:
		return "int"
	case mysql.MYSQL_TYPE_NEWDECIMAL:
		return "decimal"
	case mysql.MYSQL_TYPE_FLOAT, mysql.MYSQL_TYPE_DOUBLE:
		return "double"
	case mysql.MYSQL_TYPE_DATE:
		return "date"
	case mysql.MYSQL_TYPE_TIME2:
		return "time"
	case mysql.MYSQL_TYPE_DATETIME2:
		return "datetime"
	case mysql.MYSQL_TYPE_TIMESTAMP2:
		return "timestamp"
	case mysql.MYSQL_TYPE_JSON:
		return "json"
	}
	return "blob"
}

// bind fits rows with these columns to the targets. convert is the method for where the rows come from.
func bind[V any](targets []*cdc.Target, name cdc.Name, columns []column, convert func(*converter, V) (vec.Value, error)) (cdc.Bindings[V], error) {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	return cdc.Bind(targets, name, func(target *cdc.Target, field changelog.Field) (cdc.Cell[V], error) {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, field.Name) })
		if i < 0 {
			return cdc.Cell[V]{}, cdc.NoColumn(field.Name, names)
		}
		c, err := newConverter(columns[i], field, target.Zone)
		return cdc.Cell[V]{Index: i, Convert: func(value V) (vec.Value, error) { return convert(c, value) }}, err
	})
}

// declarations returns the types as which the targets read a column.
func declarations(targets []*cdc.Target, name string) []changelog.Type {
	var declared []changelog.Type
	for _, target := range targets {
		for _, c := range target.Read {
			if c.Metadata == "" && strings.EqualFold(c.Name, name) {
				declared = append(declared, c.Type)
			}
		}
	}
	return declared
}
