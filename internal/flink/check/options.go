package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/freshet-sql/freshet/changelog"
	"github.com/freshet-sql/freshet/internal/diag"
	"github.com/freshet-sql/freshet/internal/types"
)

func (u use) checkOptions() {
	connector := u.options["connector"]
	if connector == "" {
		u.block(u.declaration().Pos, fmt.Sprintf("the table %s has no connector, and no Go program can feed or read it on a cluster", diag.Quote(u.table.Name.String())),
			"give it a 'connector', such as kafka, and have the program use that")
		return
	}
	for _, key := range slices.Sorted(maps.Keys(u.options)) {
		if key == "connector" || key == "format" || strings.HasSuffix(key, ".format") {
			u.checkJar(key)
		}
		if remedy := ownOptions(connector)[key]; remedy != "" {
			u.block(u.at(key), fmt.Sprintf("Flink's %s connector has no option '%s'", connector, key), remedy)
		}
		u.checkFormatOption(key)
	}
	u.checkColumns()
	switch connector {
	case "filesystem":
		u.checkFiles()
	case "print":
		u.warn(u.at("connector"), "on a cluster, rows are printed in the task managers' output", "look there, or write to another connector")
	case "kafka", "upsert-kafka":
		if !u.writing && u.options["properties.isolation.level"] == "" {
			u.warn(u.at("connector"), "Flink also reads the records of open and aborted transactions", "add 'properties.isolation.level' = 'read_committed'")
		}
	case "jdbc":
		if strings.HasPrefix(u.options["url"], "jdbc:sqlite:") {
			u.block(u.at("url"), "Flink's jdbc connector has no dialect for SQLite", "use MySQL or PostgreSQL")
		}
	case "postgres-cdc":
		if u.options["slot.name"] == "" {
			u.block(u.at("connector"), "Flink's postgres-cdc connector has no default slot", "add a 'slot.name' that no other table has")
		}
	}
	if _, grouped := u.options["scan.watermark.alignment.group"]; u.options[maxDrift] != "" && !grouped {
		u.block(u.at(maxDrift), "Flink aligns only the watermarks of a named group", "add the same 'scan.watermark.alignment.group' to the tables that meet")
	}
}

const maxDrift = "scan.watermark.alignment.max-drift"

// ownOptions returns the options that Flink's connector lacks, each with a remedy.
func ownOptions(connector string) map[string]string {
	const remove = "remove it"
	options := map[string]string{
		"scan.watermark.follow-clock-after": "remove it, and have the producer send a row now and then",
		"scan.watermark.max-ahead":          "remove it, and cap the WATERMARK's expression with LEAST",
	}
	kafka := map[string]string{"sink.progress-topic": remove, "sink.max-transaction-size": remove}
	maps.Copy(options, map[string]map[string]string{
		"filesystem": {
			"sink.compression": "remove it, or use a format that compresses, such as parquet", "scan.parallelism": remove, "compaction.parallelism": remove,
		},
		"datagen":      {"scan.watermark.idle-timeout": "SET 'table.exec.source.idle-timeout' instead"},
		"kafka":        kafka,
		"upsert-kafka": kafka,
		"jdbc":         {"sink.delivery-guarantee": "remove it, and give the table a primary key so that a replay does no harm", "sink.progress-table": remove},
		"mysql-cdc":    {"scan.transaction.max-size": remove},
		"postgres-cdc": {"scan.transaction.max-size": remove, "slot.temporary": remove},
	}[connector])
	return options
}

// checkJar looks for the jar of a connector or format that Flink's distribution does not have.
func (u use) checkJar(key string) {
	name := u.options[key]
	needed, separate := map[string]struct{ factory, jar string }{
		"kafka":                   {"KafkaDynamicTableFactory", "flink-sql-connector-kafka"},
		"upsert-kafka":            {"UpsertKafkaDynamicTableFactory", "flink-sql-connector-kafka"},
		"jdbc":                    {"JdbcDynamicTableFactory", "flink-connector-jdbc-core, its dialect and the database's driver"},
		"mysql-cdc":               {"MySqlTableSourceFactory", "flink-sql-connector-mysql-cdc and MySQL's driver"},
		"postgres-cdc":            {"PostgreSQLTableFactory", "flink-sql-connector-postgres-cdc"},
		"avro":                    {"AvroFormatFactory", "flink-sql-avro"},
		"avro-confluent":          {"RegistryAvroFormatFactory", "flink-sql-avro-confluent-registry"},
		"debezium-avro-confluent": {"DebeziumAvroFormatFactory", "flink-sql-avro-confluent-registry"},
		"parquet":                 {"ParquetFileFormatFactory", "flink-sql-parquet and Hadoop's client"},
	}[name]
	if !separate || slices.Contains(u.Factories, needed.factory) || !u.first("jar "+name) {
		return
	}
	remedy := fmt.Sprintf("put %s in Flink's lib folder, here and on the cluster", needed.jar)
	if u.Factories == nil {
		u.warn(u.at(key), fmt.Sprintf("Flink's distribution has no jar for '%s'", name), remedy)
	} else {
		u.block(u.at(key), fmt.Sprintf("FLINK_HOME has no jar for '%s'", name), remedy)
	}
}

// checkFormatOption finds the options that only freshet's formats have. Flink ignores them in files, and refuses them elsewhere.
func (u use) checkFormatOption(key string) {
	format, option, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(key, "key."), "value."), ".")
	var usual, remedy string
	switch text := format == "csv" || strings.HasSuffix(format, "json"); {
	case text && option == "charset":
		usual, remedy = "UTF-8", "convert the data to UTF-8"
	case text && option == "date-order":
		usual, remedy = "ymd", "read such a column as STRING, and convert it with TO_DATE"
	case text && option == "decimal-separator":
		usual, remedy = ".", "read such a column as STRING, and convert it with REPLACE and CAST"
	case format == "csv" && option == "header" && !strings.EqualFold(u.options[key], "true"),
		(text || format == "raw") && option == "max-record-size", text && option == "max-depth":
		usual, remedy = u.options[key], "remove it"
	case format == "csv" && option == "header":
		remedy = "use files without a header"
	case strings.Contains(format, "avro") && option == "ignore-parse-errors":
		usual, remedy = "false", "remove it; a bad record then fails the job"
	case strings.HasSuffix(format, "avro-confluent") && option == "auto.register.schemas":
		remedy = "write 'properties.auto.register.schemas' after the format's name"
	default:
		return
	}
	if u.options["connector"] != "filesystem" || !strings.EqualFold(u.options[key], usual) {
		u.block(u.at(key), fmt.Sprintf("Flink's %s format has no option '%s'", format, option), remedy)
	}
}

func (u use) checkColumns() {
	format := u.options["format"] + u.options["value.format"]
	for _, column := range u.table.Readable() {
		switch t, at := column.Type, column.Name.Pos; {
		case t.ID == changelog.TypeTime && t.Precision > 0:
			u.warn(at, "Flink takes every TIME as TIME(0)", "use a TIMESTAMP or a STRING, if the fraction matters")
		case t.ID == changelog.TypeMap && strings.HasSuffix(format, "json") && !types.IsText(t.Fields[0].Type):
			u.block(at, "Flink's JSON formats need text as the keys of a MAP", "declare the keys as STRING, and CAST them")
		case t.ID == changelog.TypeDate && u.writing && u.options["connector"] == "filesystem" && slices.Contains(u.table.PartitionedBy, column.Name.Text):
			u.warn(at, "Flink names the folder of a DATE partition by a number of days", "partition by a STRING")
		case t.ID == changelog.TypeTimestamp && u.writing && format == "parquet" && u.options["parquet.write.int64.timestamp"] == "":
			u.warn(at, "Flink writes Parquet timestamps as INT96", "add 'parquet.write.int64.timestamp' = 'true'")
		}
	}
}
