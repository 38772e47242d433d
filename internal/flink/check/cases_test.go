package check_test

// verdict is what Flink's planner says of a case, which the integration test asks it.
type verdict int

const (
	accepts verdict = iota
	refuses
	notAsked // it would need another jar, or is never sent
)

// A testCase follows the setup. A ^ marks the place of its one finding, which starts with the first word of want and has the rest.
// Without a want there is no finding. DIR is a folder with some files, and OUT a query's way into a sink.
type testCase struct {
	flink     verdict
	sql, want string
}

const setup = `CREATE TABLE t (a INT, b BIGINT, s STRING, arr ARRAY<INT>, tm TIME, l TIMESTAMP_LTZ(3), ts TIMESTAMP(3), pt AS PROCTIME(),
  WATERMARK FOR ts AS ts) WITH ('connector' = 'filesystem', 'path' = 'DIR/none', 'format' = 'csv');
CREATE TABLE u (id INT PRIMARY KEY NOT ENFORCED, name STRING) WITH ('connector' = 'filesystem', 'path' = 'DIR/plain.csv', 'format' = 'csv');
`

const (
	batch      = "SET 'execution.runtime-mode' = 'batch'; "
	kafkaTable = "CREATE TABLE k (a INT) WITH ('topic' = 'x', 'format' = 'csv', 'properties.bootstrap.servers' = '127.0.0.1:1', "
	writeK     = "); INSERT INTO k VALUES (1)"
	twoTo5     = "DESCRIPTOR(^ts), INTERVAL '2' MINUTE, INTERVAL '5' MINUTE)) GROUP BY window_start, window_end"
	miniTrue   = "'table.exec.mini-batch.enabled' = 'true'; "
)

func hinted(options string) string { return "OUT SELECT * FROM u /*+ OPTIONS(" + options + ") */" }

func statementCases() []testCase {
	return []testCase{
		{notAsked, "^SELECT a FROM t", "error bare query"},
		{accepts, "^SHOW TABLES", "warning not sent"},
		{refuses, "^CREATE MATERIALIZED VIEW m AS SELECT a FROM t; OUT SELECT * FROM m", "error MATERIALIZED VIEW"},
		{refuses, "^DROP MATERIALIZED VIEW IF EXISTS m", "error DROP VIEW"},
		{refuses, "^DROP JOB 'x'", "error DROP JOB"},
		{refuses, "OUT SELECT * FROM ^'DIR/plain.csv'", "error by its path"},
		{refuses, "^CREATE TABLE fed (a INT); OUT SELECT * FROM fed, fed AS again", "error no connector"},
		{accepts, "CREATE TABLE base (a INT); CREATE TABLE x WITH ('connector' = 'blackhole') LIKE base; INSERT INTO x VALUES (1)", ""},
		{refuses, "CREATE VIEW v AS SELECT ^mine(a) AS a FROM t; OUT SELECT * FROM v", `error unknown function "MINE"`},
		{refuses, "OUT SELECT w FROM t, LATERAL TABLE(^words(s)) AS x(w)", "error Go function"},
		{refuses, "OUT SELECT ^nothing FROM t", "error freshet refuses too"},
		{refuses, "OUT SELECT a FROM t WHERE a = ^?", "error write the value"},
		{refuses, "^INSERT INTO TABLE u VALUES (1, 'a')", "error TABLE before"},
		{refuses, "^INSERT OVERWRITE u VALUES (1, 'a')", "error batch mode"},
		{accepts, batch + "INSERT OVERWRITE u /*+ OPTIONS('path' = 'DIR/out') */ SELECT id, name FROM u ORDER BY name", ""},
		{refuses, "^CREATE TEMPORARY TABLE x WITH ('connector' = 'blackhole') AS SELECT a FROM t", "error TEMPORARY"},
		{accepts, "BEGIN STATEMENT SET; INSERT INTO u VALUES (1, ';'); -- ;\n INSERT INTO u VALUES (2, 'END') END", ""},
		{accepts, "CREATE TABLE x WITH ('connector' = 'filesystem', 'path' = 'DIR/x', 'format' = 'csv') AS SELECT a FROM t; " + batch + "OUT SELECT * FROM x ORDER BY a", ""},
	}
}

func queryCases() []testCase {
	return []testCase{
		{refuses, "OUT SELECT a FROM t WHERE a ^!= 1", "error write <>"},
		{refuses, "OUT SELECT a FROM t WHERE a ^!= ALL (SELECT id FROM u)", "error write <>"},
		{refuses, "OUT SELECT a FROM t ^MINUS SELECT id FROM u", "error EXCEPT"},
		{refuses, "OUT SELECT CAST(a AS ^real) AS x FROM t", "error FLOAT"},
		{refuses, "OUT SELECT a AS ^value FROM t GROUP BY a", "error `value`"},
		{refuses, "CREATE TABLE x (r ROW<^user STRING>)", "error `user`"},
		{accepts, "OUT SELECT a AS `value`, LEFT(s, 1) AS name, CURRENT_DATE AS today, '!=' AS x FROM t WHERE NOT (a IN (1)) AND (a <> 2)", ""},
		{refuses, "OUT SELECT ^9223372036854775808 AS x", "error more digits"},
		{accepts, "OUT SELECT -9223372036854775808 AS x, CAST('9223372036854775808' AS DECIMAL(38, 0)) AS y", ""},
		{refuses, "OUT SELECT ts - ^INTERVAL '120' second AS x FROM t", "error SECOND(3)"},
		{refuses, "OUT SELECT SUM(a) OVER (ORDER BY ts RANGE ^INTERVAL '100 01' DAY TO HOUR PRECEDING) AS x FROM t", "error DAY(3)"},
		{refuses, "CREATE TABLE x (a TIMESTAMP(3), WATERMARK FOR a AS a - ^INTERVAL '100' SECOND)", "error two digits"},
		{refuses, "OUT SELECT * FROM t MATCH_RECOGNIZE (ORDER BY ts MEASURES X.a AS n PATTERN (X Y) WITHIN ^INTERVAL '100' DAY DEFINE X AS a > 1, Y AS a < 1)", "error two digits"},
		{accepts, "OUT SELECT ts - INTERVAL '120' SECOND(3) - INTERVAL '099' DAY - INTERVAL '1.500' SECOND - INTERVAL 100 MINUTE AS x FROM t", ""},
		{refuses, "INSERT INTO u VALUES (1, ^NULL)", "error CAST(NULL"},
		{refuses, "OUT SELECT IF(a > 1, ^NULL, a) AS x FROM t", "error CAST(NULL"},
		{accepts, "OUT SELECT COALESCE(NULL, a) AS x, CASE WHEN a > 1 THEN NULL ELSE a END AS y FROM t", ""},
		{refuses, "OUT SELECT ^COUNT(DISTINCT a, b) AS n FROM t", "error one column"},
		{refuses, "OUT SELECT ^MAX(arr) AS x FROM t", "error MAX of arrays"},
		{refuses, "OUT SELECT a FROM t QUALIFY a ^> 1", "error QUALIFY"},
		{refuses, "OUT SELECT a FROM t QUALIFY ^RANK() OVER (ORDER BY b) <= 2", "error ROW_NUMBER"},
		{accepts, batch + "OUT SELECT COUNT(*) AS n FROM u, u AS v, TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' DAY) WHERE u.id > v.id GROUP BY window_start, window_end", ""},
		{accepts, batch + "OUT SELECT id FROM u QUALIFY RANK() OVER (ORDER BY name) <= 2", ""},
		{refuses, "OUT SELECT a FROM t QUALIFY ^ROW_NUMBER() OVER (ORDER BY b) > 2", "error last place"},
		{refuses, "^OUT SELECT a FROM t OFFSET 1 ROWS", "error LIMIT"},
		{accepts, "OUT SELECT a FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY a ORDER BY b DESC) AS n FROM t) WHERE n <= a", ""},
		{accepts, "OUT SELECT a FROM t QUALIFY ^ROW_NUMBER() OVER (PARTITION BY s ORDER BY b, a) = 1", "warning several ORDER BY keys"},
		{refuses, "OUT SELECT ^LEAD(a) OVER (ORDER BY ts) AS x FROM t", "error LEAD"},
		{refuses, "OUT SELECT ^SUM(a) OVER (PARTITION BY s) AS x FROM t", "error one ascending"},
		{refuses, "OUT SELECT ^SUM(a) OVER (ORDER BY ts ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS x FROM t", "error CURRENT ROW"},
		{refuses, "OUT SELECT ^SUM(a) OVER (ORDER BY b ROWS 1 PRECEDING) AS x FROM t", "error time attribute"},
		{refuses, "OUT SELECT SUM(a) OVER (ORDER BY ts) AS x, ^SUM(a) OVER (PARTITION BY s ORDER BY ts) AS y FROM t", "error same window"},
		{accepts, "OUT SELECT x, SUM(a) OVER (PARTITION BY s ORDER BY ts) AS y FROM (SELECT *, SUM(a) OVER (ORDER BY ts) AS x FROM t)", ""},
		{refuses, "OUT SELECT a FROM t WHERE a IN (SELECT y FROM ^UNNEST(arr) AS z(y))", "error outer column"},
		{accepts, "OUT SELECT ^VAR_POP(a) AS x, VAR_POP(CAST(a AS DOUBLE)) AS y FROM t", "warning variance"},
		{accepts, "OUT SELECT SUM(a) OVER (ORDER BY b) AS x FROM t", ""},
		{refuses, "OUT SELECT COUNT(*) AS n FROM TABLE(HOP(TABLE t, " + twoTo5, "error multiple"},
		{accepts, "OUT SELECT COUNT(*) AS n FROM t GROUP BY HOP(ts, INTERVAL '2' MINUTE, INTERVAL '5' MINUTE)", ""},
		{refuses, "OUT SELECT COUNT(*) AS n FROM TABLE(TUMBLE(TABLE t, " + twoTo5, "error offset"},
		{accepts, "OUT SELECT COUNT(*) AS n FROM t GROUP BY TUMBLE(^pt, INTERVAL '1' MINUTE)", "warning processing time"},
		{refuses, "OUT SELECT a FROM t JOIN ^u FOR SYSTEM_TIME AS OF t.pt ON a = id", "error look rows up"},
		{refuses, "OUT SELECT * FROM t MATCH_RECOGNIZE (ORDER BY ts MEASURES ^COUNT(DISTINCT X.a) AS n PATTERN (X+ Y) DEFINE X AS a > 1, Y AS a < 1)", "error DISTINCT"},
		{accepts, "CREATE VIEW v AS SELECT a FROM t WHERE l > NOW(); ^OUT SELECT * FROM v", "error clock"},
		{accepts, "OUT SELECT ^MAP_KEYS(MAP[s, a]) AS x FROM t", "warning by key"},
		{accepts, "OUT SELECT ^EXTRACT(EPOCH FROM l) AS x FROM t", "warning offset"},
		{accepts, "OUT SELECT CONVERT_TZ(s, 'UTC', ^'+08:00') AS x FROM t", "warning GMT"},
	}
}

func settingCases() []testCase {
	return []testCase{
		{refuses, "SET ^" + miniTrue + "OUT SELECT a FROM t", "error mini-batch"},
		{accepts, "SET " + miniTrue + "RESET; OUT SELECT a FROM t", ""},
		{refuses, "SET ^'table.local-time-zone' = '+08:00'; OUT SELECT l FROM t", "error GMT"},
		{accepts, "SET ^'execution.checkpointing.dir' = 'DIR/state'; OUT SELECT a FROM t", "error URL"},
		{accepts, "SET 'execution.checkpointing.dir' = 'file://DIR/state'; SET parallelism.default = 1000; OUT SELECT a FROM t", ""},
		{accepts, "SET ^'execution.state-recovery.path' = 'DIR/v1'", "warning savepoint"},
		{accepts, "SET ^'freshet.watermark.max-ahead' = '1 h'", "warning ignores"},
		{accepts, "SET ^'paralelism.default' = '2'", "warning parallelism.default"},
		{accepts, "SET ^'rest.port' = '1'", "warning overrides"},
		{accepts, "CREATE TABLE g WITH ('connector' = 'datagen') LIKE u (EXCLUDING OPTIONS); ^INSERT INTO u SELECT * FROM g", "warning checkpoints"},
	}
}

func tableCases() []testCase {
	return []testCase{
		{accepts, hinted("^'path' = 'plain.csv'"), "error relative"},
		{accepts, hinted("^'path' = '-'"), "error standard streams"},
		{accepts, hinted("^'path' = 'DIR/p*.csv'"), "error pattern"},
		{accepts, hinted("^'path' = 'DIR/headed.csv'"), "error header"},
		{accepts, hinted("^'path' = 'file://DIR/headed.csv', 'csv.ignore-parse-errors' = 'true'"), "warning header"},
		{accepts, "CREATE TABLE x (id STRING, name STRING) WITH ('connector' = 'filesystem', ^'path' = 'DIR/headed.csv', 'format' = 'csv'); OUT SELECT * FROM x", "warning header"},
		{accepts, hinted("^'csv.header' = 'true'"), "error header"},
		{notAsked, hinted("^'path' = 's3://bucket/in'"), "warning cannot be seen"},
		{notAsked, hinted("'path' = 's3://bucket/in', 'csv.header' = 'false'"), ""},
		{accepts, hinted("^'csv.date-order' = 'dmy'"), "error TO_DATE"},
		{accepts, hinted("'csv.charset' = 'utf-8', 'csv.max-record-size' = '1 MB'"), ""},
		{accepts, hinted("^'source.monitor-interval' = '1 s'"), "warning grows"},
		{refuses, hinted("^'sink.compression' = 'gzip'"), "error no option"},
		{refuses, hinted("^'scan.watermark.max-ahead' = '1 h'"), "error no option"},
		{refuses, hinted("^'format' = 'parquet'"), "error flink-sql-parquet"},
		{refuses, "OUT SELECT a FROM t /*+ OPTIONS(^'scan.watermark.alignment.max-drift' = '1 s') */", "error group"},
		{refuses, "CREATE TABLE j (^m MAP<INT, INT>) WITH ('connector' = 'filesystem', 'path' = 'DIR/j', 'format' = 'json'); OUT SELECT * FROM j", "error keys"},
		{accepts, "CREATE TABLE p (a INT) WITH (^'connector' = 'print'); INSERT INTO p VALUES (1)", "warning task managers"},
		{refuses, "^CREATE TABLE k (a INT) WITH ('connector' = 'iceberg'" + writeK, "warning checks less"},
		{refuses, "CREATE TABLE k (a INT PRIMARY KEY NOT ENFORCED) WITH (^'connector' = 'upsert-kafka', 'topic' = 'x', 'key.format' = 'csv', " +
			"'value.format' = 'csv', 'properties.bootstrap.servers' = '127.0.0.1:1'" + writeK, "error flink-sql-connector-kafka"},
		{notAsked, kafkaTable + "'connector' = 'kafka', 'sink.delivery-guarantee' = 'exactly-once', 'sink.transactional-id-prefix' = 'p'" + writeK, ""},
		{notAsked, kafkaTable + "'connector' = 'kafka', ^'csv.max-record-size' = '1 MB'" + writeK, "error no option"},
		{notAsked, kafkaTable + "^'connector' = 'kafka', 'scan.startup.mode' = 'earliest-offset'); OUT SELECT * FROM k", "warning read_committed"},
		{notAsked, "CREATE TABLE k (a INT) WITH ('connector' = 'jdbc', 'table-name' = 'k', ^'url' = 'jdbc:sqlite:DIR/db'" + writeK, "error SQLite"},
	}
}
