//go:build integration

package postgrescdc

import (
	"fmt"
	"strings"
	"testing"

	"github.com/freshet-sql/freshet/connectors/internal/cdc/cdctest"
)

func TestEveryTypeIsTheSameFromSnapshotAndLog(t *testing.T) {
	is := cdctest.NewTypeCase
	cases := []cdctest.TypeCase{
		is("boolean", "true", "BOOLEAN", "true"),
		is("smallint", "-32768", "SMALLINT", "-32768"),
		is("integer", "2147483647", "INT", "2147483647"),
		is("bigint", "-9223372036854775808", "BIGINT", "-9223372036854775808"),
		is("oid", "4294967295", "BIGINT", "4294967295"),
		is("numeric(10, 2)", "-0.5", "DECIMAL(10, 2)", "-0.50"),
		is("numeric", "1e27 + 1e-10", "DECIMAL(38, 10)", "1000000000000000000000000000.0000000001"),
		is("numeric", "'NaN'", "STRING", "NaN"),
		is("real", "1.2345678", "FLOAT", "1.2345677614212036"),
		is("double precision", "0.1::float8 + 0.2", "DOUBLE", "0.30000000000000004"),
		is("double precision", "'-Infinity'", "DOUBLE", "-Inf"),
		is("money", "1234.5", "STRING", "$1,234.50"),
		is("char(4)", "'a'", "STRING", "a   "),
		is("varchar(10)", "'å😀 '", "STRING", "å😀 "),
		is("text", "''", "STRING", ""),
		is("text", "repeat('x', 70000)", "STRING", strings.Repeat("x", 70000)),
		is("bytea", `'\x00ff'`, "BYTES", "[0 255]"),
		is("bytea", `''`, "BYTES", "[]"),
		is("date", "'0001-02-03'", "DATE", "0001-02-03 00:00:00 +0000 UTC"),
		is("date", "'infinity'", "STRING", "infinity"),
		is("time", "'23:59:59.12'", "TIME(3)", "23h59m59.12s"),
		is("timetz", "'01:02:03+04'", "STRING", "01:02:03+04"),
		is("timestamp", "'1969-12-31 23:59:59.999999'", "TIMESTAMP(6)", "1969-12-31 23:59:59.999999 +0000 UTC"),
		is("timestamptz", "'1850-07-01 12:00:00.5+05'", "TIMESTAMP_LTZ(3)", "1850-07-01 07:00:00.5 +0000 UTC"),
		is("timestamptz", "'2024-07-01 12:00:00+05'", "STRING", "2024-07-01 07:00:00+00"),
		is("interval", "'1 year 2 hours'", "STRING", "P1YT2H"),
		is("uuid", "'A0EEBC999C0B4EF8BB6D6BB9BD380A11'", "STRING", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
		is("json", `'{"b":1,  "a":2}'`, "STRING", `{"b":1,  "a":2}`),
		is("jsonb", `'{"b":1,  "a":2}'`, "STRING", `{"a": 2, "b": 1}`),
		is("xml", "'<a/>'", "STRING", "<a/>"),
		is("inet", "'127.0.0.1'", "STRING", "127.0.0.1"),
		is("varbit", "'101'", "STRING", "101"),
		is("point", "'(1,2)'", "STRING", "(1,2)"),
		is("int4range", "'[1,2]'", "STRING", "[1,3)"),
		is("mood", "'glad'", "STRING", "glad"),
		is("pair", "(1, 'a b')", "STRING", `(1,"a b")`),
		is("amount", "7", "INT", "7"),
		is("amount[]", "'{1,NULL}'", "ARRAY<INT>", "[1 <nil>]"),
		is("integer[]", "'{{1,2},{3,4}}'", "ARRAY<ARRAY<INT>>", "[[1 2] [3 4]]"),
		is("text[]", `ARRAY['NULL', 'a,"\', NULL]`, "ARRAY<STRING>", `[NULL a,"\ <nil>]`),
		is("bytea[]", `ARRAY['\x01'::bytea]`, "ARRAY<BYTES>", "[[1]]"),
		is("timestamptz[]", "'{2024-07-01 12:00+05}'", "ARRAY<TIMESTAMP_LTZ(0)>", "[2024-07-01 07:00:00 +0000 UTC]"),
	}
	var columns, literals, declared []string
	for i, c := range cases {
		name := fmt.Sprint("c", i)
		columns, literals, declared = append(columns, name+" "+c.Column), append(literals, c.Literal), append(declared, name+" "+c.Declared)
	}
	inserts := []string{"INSERT INTO t VALUES (" + strings.Join(literals, ", ") + ")", "INSERT INTO t DEFAULT VALUES"}
	d := newDatabase(t, "CREATE TYPE mood AS ENUM ('glad')", "CREATE TYPE pair AS (n int, s text)", "CREATE DOMAIN amount AS integer",
		"CREATE TABLE t ("+strings.Join(columns, ", ")+")", "ALTER TABLE t REPLICA IDENTITY FULL")
	d.exec(inserts...)
	for _, setting := range []string{"timezone = 'Asia/Kolkata'", "datestyle = 'German'", "bytea_output = 'escape'", "extra_float_digits = -5"} {
		d.exec("ALTER DATABASE " + d.name + " SET " + setting)
	}

	cdctest.CheckTypes(t, cases, d.Declare("t", strings.Join(declared, ", ")), func() {
		d.exec(inserts...)
		d.exec("DELETE FROM t WHERE ctid < '(0,3)'")
	})
}
