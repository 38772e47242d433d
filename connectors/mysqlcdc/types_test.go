//go:build integration

package mysqlcdc

import (
	"fmt"
	"strings"
	"testing"

	"github.com/freshet-sql/freshet/connectors/internal/cdc/cdctest"
)

func TestEveryTypeIsTheSameFromSnapshotAndLog(t *testing.T) {
	is := cdctest.NewTypeCase
	cases := []cdctest.TypeCase{
		is("TINYINT", "-128", "TINYINT", "-128"),
		is("TINYINT UNSIGNED", "255", "SMALLINT", "255"),
		is("YEAR", "2155", "INT", "2155"),
		is("SMALLINT", "-32768", "SMALLINT", "-32768"),
		is("SMALLINT UNSIGNED", "65535", "INT", "65535"),
		is("MEDIUMINT", "-8388608", "INT", "-8388608"),
		is("MEDIUMINT UNSIGNED", "16777215", "INT", "16777215"),
		is("INT", "-2147483648", "INT", "-2147483648"),
		is("INT UNSIGNED", "4294967295", "BIGINT", "4294967295"),
		is("INT(5) ZEROFILL", "7", "STRING", "7"),
		is("BIGINT", "-9223372036854775808", "BIGINT", "-9223372036854775808"),
		is("BIGINT UNSIGNED", "18446744073709551615", "DECIMAL(20, 0)", "18446744073709551615"),
		is("BOOLEAN", "2", "BOOLEAN", "true"),
		is("BIT(1)", "1", "BOOLEAN", "true"),
		is("BIT(9)", "257", "BINARY(2)", "[1 1]"),
		is("BIT(64)", "18446744073709551615", "DECIMAL(20, 0)", "18446744073709551615"),
		is("DECIMAL(10, 2)", "-0.5", "DECIMAL(10, 2)", "-0.50"),
		is("DECIMAL(38, 10)", "1000000000000000000000000000.0000000001", "DECIMAL(38, 10)", "1000000000000000000000000000.0000000001"),
		is("DECIMAL(65, 2)", "1"+strings.Repeat("0", 60), "STRING", "1"+strings.Repeat("0", 60)+".00"),
		is("DECIMAL(6, 2) ZEROFILL", "0.5", "STRING", "0.50"),
		is("DECIMAL(6, 0)", "0", "STRING", "0"),
		is("FLOAT", "1.2345678", "FLOAT", "1.2345677614212036"),
		is("FLOAT(7, 2)", "1.1", "DOUBLE", "1.100000023841858"),
		is("DOUBLE", "0.1e0 + 0.2e0", "DOUBLE", "0.30000000000000004"),
		is("DATE", "'1000-01-01'", "DATE", "1000-01-01 00:00:00 +0000 UTC"),
		is("DATE", "'0000-00-00'", "DATE", "<nil>"),
		is("DATE", "'2024-00-15'", "DATE", "<nil>"),
		is("DATETIME", "'0000-00-00'", "TIMESTAMP(0)", "<nil>"),
		is("DATETIME(6)", "'9999-12-31 23:59:59.999999'", "TIMESTAMP(6)", "9999-12-31 23:59:59.999999 +0000 UTC"),
		is("DATETIME(3)", "'1969-12-31 23:59:59.5'", "TIMESTAMP(3)", "1969-12-31 23:59:59.5 +0000 UTC"),
		is("DATETIME(3)", "'2024-01-10 00:00:00'", "STRING", "2024-01-10 00:00:00"),
		is("DATETIME", "'2024-07-01 12:00:00'", "TIMESTAMP_LTZ(0)", "2024-07-01 10:00:00 +0000 UTC"),
		is("TIMESTAMP(6) NULL", "'2024-07-01 12:00:00.000001'", "TIMESTAMP_LTZ(6)", "2024-07-01 07:00:00.000001 +0000 UTC"),
		is("TIMESTAMP NULL", "'2024-07-01 12:00:00'", "TIMESTAMP(0)", "2024-07-01 09:00:00 +0000 UTC"),
		is("TIMESTAMP NULL", "0", "TIMESTAMP_LTZ(3)", "<nil>"),
		is("TIME(3)", "'23:59:59.12'", "TIME(3)", "23h59m59.12s"),
		is("TIME(2)", "'-838:59:58.5'", "STRING", "-838:59:58.5"),
		is("TIME(1)", "'-00:00:00.5'", "STRING", "-00:00:00.5"),
		is("GEOMETRY", "POINT(0, 0)", "BYTES", "[0 0 0 0 1 1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0]"),
		is("CHAR(100)", "' a  '", "STRING", " a"),
		is("VARCHAR(10)", "'å😀 '", "STRING", "å😀 "),
		is("VARCHAR(10)", "''", "STRING", ""),
		is("VARCHAR(10) CHARSET latin1", "CONCAT(CONVERT('å€' USING latin1), _latin1 x'81')", "STRING", "å€\u0081"),
		is("TEXT CHARSET cp1251", "'жук'", "STRING", "жук"),
		is("VARCHAR(10) CHARSET gbk", "'中文'", "STRING", "中文"),
		is("CHAR(10) CHARSET utf16", "'😀 '", "STRING", "😀"),
		is("LONGTEXT", "REPEAT('x', 70000)", "STRING", strings.Repeat("x", 70000)),
		is("BINARY(4)", "x'0100'", "BINARY(4)", "[1 0 0 0]"),
		is("VARBINARY(4)", "x'ff00'", "BYTES", "[255 0]"),
		is("BLOB", "x'00ff'", "BYTES", "[0 255]"),
		is("ENUM('a', 'å') CHARSET latin1", "'å'", "STRING", "å"),
		is("ENUM('a')", "'wrong'", "STRING", ""),
		is("SET('a', 'b', 'c')", "'c,a'", "STRING", "a,c"),
		is("SET('a', 'b') CHARSET utf16", "'a,b'", "STRING", "a,b"),
		is("JSON", `'{"bb":[1.0,1e30,null,true,18446744073709551615],"c":"<&>, \\"é:\\\\u003c\\n\\u001f\\u007f\\u2028/"}'`, "STRING",
			`{"c": "<&>, \"é:\\u003c\n\u001f`+"\u007f\u2028"+`/", "bb": [1.0, 1e30, null, true, 18446744073709551615]}`),
		is("JSON", "JSON_ARRAY(1.50, DATE '2024-01-31', TIME '01:02:03', TIMESTAMP '2024-01-31 01:02:03', x'ff', JSON_OBJECT())", "STRING",
			`[1.50, "2024-01-31", "01:02:03.000000", "2024-01-31 01:02:03.000000", "base64:type15:/w==", {}]`),
		is("JSON", "'null'", "STRING", "null"),
		is("INT INVISIBLE", "5", "INT", "5"),
		is("INT AS (c0 + 1) VIRTUAL", "DEFAULT", "INT", "-127"),
		is("INT AS (c0 + 2) STORED", "DEFAULT", "INT", "-126"),
	}
	var columns, names, literals, declared []string
	for i, c := range cases {
		name := fmt.Sprint("c", i)
		columns, names = append(columns, name+" "+c.Column), append(names, name)
		literals, declared = append(literals, c.Literal), append(declared, name+" "+c.Declared)
	}
	inserts := []string{
		fmt.Sprintf("INSERT INTO t (%s) VALUES (%s)", strings.Join(names, ", "), strings.Join(literals, ", ")),
		"INSERT INTO t () VALUES ()",
	}
	d := newDatabase(t, "SET NAMES utf8mb4", "SET sql_mode = '', time_zone = '+05:00'", "CREATE TABLE t ("+strings.Join(columns, ", ")+")")
	d.exec(inserts...)

	cdctest.CheckTypes(t, cases, d.Declare("t", strings.Join(declared, ", "), "'server-time-zone' = 'Europe/Oslo'"), func() {
		d.exec(inserts...)
		d.exec("DELETE FROM t LIMIT 2")
	})
}
