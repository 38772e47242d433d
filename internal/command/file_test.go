package command_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func write(t *testing.T, name, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
}

// compact reduces JSON output to "name TYPE, ..." and the rows.
var compact = strings.NewReplacer(`{"columns":[{"name":"`, "", `","type":"`, " ", `"},{"name":"`, ", ", "\"}]}\n", "\n", `{"op":"+I","row":{`, "", "}}\n", "\n")

func TestFileIsReadByItsPath(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, c := range map[string]struct{ text, hint, want, says string }{
		"types.csv": {
			text: "n,x,ok,day,at,t\n1,1.5,true,2024-01-31,2024-01-31 10:00:00.1234,10:00:01\n,NaN,FALSE,,2024-02-01,\n",
			want: "n BIGINT, x DOUBLE, ok BOOLEAN, day DATE, at TIMESTAMP(6), t TIME(0)\n" +
				`"n":1,"x":1.5,"ok":true,"day":"2024-01-31","at":"2024-01-31 10:00:00.1234","t":"10:00:01"`,
		},
		"codes.csv":  {text: "zip,tel,n\n01234,+4930,1\n", want: "zip STRING, tel STRING, n BIGINT\n" + `"zip":"01234","tel":"+4930"`},
		"digits.csv": {text: "a,b\n18446744073709551617,9007199254740993\n1,0.5\n", want: "a DECIMAL(38, 0), b DECIMAL(38, 1)\n" + `"a":18446744073709551617,"b":9007199254740993`},
		"excel.csv":  {text: "\ufeffSales;;\r\n;;\r\nid;who;sum\r\n1;a, b;2,5\r\n", want: `"id":1,"who":"a, b","sum":"2,5"`, says: "csv.decimal-separator"},
		"comma.csv":  {text: "id;sum\n1;2,5\n", hint: "'csv.decimal-separator'=','", want: `"id":1,"sum":2.5`},
		"points.csv": {text: "id;sum\n1;1.234\n", want: `"sum":"1.234"`, says: "between thousands"},
		"order.csv":  {text: "id,day\n1,01/02/2024\n", want: `"day":"01/02/2024"`, says: "csv.date-order"},
		"dmy.csv":    {text: "id,day\n1,01/02/2024\n", hint: "'csv.date-order'='dmy'", want: `"day":"2024-02-01"`},
		"bare.csv":   {text: "1,a\n2,b\n", want: "col1 BIGINT, col2 STRING\n" + `"col1":1,"col2":"a"`, says: "taken as a row"},
		"years.csv":  {text: "who,2024\na,1\n", hint: "'csv.header'='true'", want: "who STRING, 2024 BIGINT\n" + `"who":"a","2024":1`},
		"words.csv":  {text: "a,b\nc,d\n", want: `"a":"c","b":"d"`, says: "taken as the header"},
		"names.csv":  {text: ",a,a\n0,1,2\n", want: `"col1":0,"a":1,"a_3":2`},
		"absent.csv": {text: "n\n1\n2\nn/a\n", want: "n STRING", says: `it holds "n/a"`},
		"null.csv":   {text: "n\n1\nn/a\n", hint: "'csv.null-literal'='n/a'", want: "n BIGINT\n\"n\":1\n\"n\":null"},
		"tabs":       {text: "n\ts\n1\tx,y\n", want: `"n":1,"s":"x,y"`},
		"late.csv":   {text: "n\n" + strings.Repeat("1\n", 40_000) + "2.5\n", want: "n DOUBLE"},
		"lines":      {text: `{"b":1,"o":{"l":[1,2.5]}}` + "\n" + `{"a":"7","b":null}`, want: "b BIGINT, o ROW<`l` ARRAY<DOUBLE>>, a STRING\n" + `"b":1,"o":{"l":[1.0,2.5]},"a":null`},
		"nan.json":   {text: `{"x":-Infinity,"NaN":1}`, want: "x DOUBLE, NaN BIGINT\n" + `"x":"-Infinity","NaN":1`},
		"mixed.json": {text: `[{"v":1},{"v":{"a":2}}]`, want: "v STRING\n\"v\":\"1\"\n" + `"v":"{\"a\":2}"`, says: "several kinds"},
	} {
		write(t, name, c.text)
		if c.hint != "" {
			c.hint = "/*+ OPTIONS(" + c.hint + ") */"
		}
		status, stdout, stderr := run(t.Context(), "", "run", "--output", "json", "-e", "SELECT * FROM '"+name+"' "+c.hint+" LIMIT 2")
		assert.Zero(t, status, stderr)
		assert.Contains(t, compact.Replace(stdout), c.want, name)
		if assert.Contains(t, stderr, c.says, name); c.says == "" {
			assert.Empty(t, stderr, name)
		}
	}
}

func TestObjectsBeyondTheLimitOnFieldsStayText(t *testing.T) {
	t.Chdir(t.TempDir())
	object := func(keys int, value string) string {
		members := make([]string, keys)
		for i := range members {
			members[i] = fmt.Sprintf(`"k%d":%s`, i, value)
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	write(t, "tree.json", object(51, object(200, "7")))
	status, stdout, stderr := run(t.Context(), "", "run", "--output", "json", "-e", "SELECT k49.k199 AS n, JSON_VALUE(k50, '$.k0') AS s FROM 'tree.json'")
	require.Zero(t, status, stderr)
	assert.Equal(t, "n BIGINT, s STRING\n"+`"n":7,"s":"7"`+"\n", compact.Replace(stdout))
}

func TestDoubtfulFileIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "both.csv", "a,b;c\n1,2;3\n")
	write(t, "titled.csv", "Sales\n1,2\n3,4\n")
	write(t, "latin.csv", "caf\xe9,n\na,1\n")
	write(t, "empty.csv", "")
	write(t, "m1.csv", "a,b\n1,2\n")
	write(t, "m2.csv", "a,c\n1,2\n")
	write(t, "late.csv", "n\n"+strings.Repeat("1\n", 40_000)+"2.5\n")
	write(t, "wide.csv", strings.Repeat("a,", 10_000)+"a\n")
	var members strings.Builder
	for i := range 10_001 {
		fmt.Fprintf(&members, `"k%d":1,`, i)
	}
	write(t, "wide.json", "{"+members.String()+`"last":1}`)
	for from, says := range map[string]string{
		"'wide.csv'": "more than 10000 columns", "'wide.json'": "more than 10000 columns",
		"'both.csv'": "could be the delimiter", "'titled.csv'": "no header", "'latin.csv'": "csv.charset", "'empty.csv'": "0 columns",
		"'m?.csv'": "m2.csv", "'-'": "only once", "'absent.csv'": "absent.csv",
		"'late.csv' /*+ OPTIONS('sample-size'='1 KB') */": "first 64 KiB only",
	} {
		status, _, stderr := run(t.Context(), "", "run", "-e", "SELECT * FROM "+from)
		assert.Equal(t, 1, status, from)
		assert.Contains(t, stderr, says)
	}
}

func TestFilesJoinAndAreDescribed(t *testing.T) {
	parquet, err := os.ReadFile("../../connectors/parquet/testdata/arrow.parquet")
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	write(t, "a.parquet", string(parquet))
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, _ = zipper.Write([]byte("id,label\n1,one\n"))
	require.NoError(t, zipper.Close())
	write(t, "b.csv.gz", packed.String())

	// With no arguments and no terminal, standard input is the script.
	status, stdout, stderr := run(t.Context(), `DESCRIBE 'a.parquet';
		CREATE VIEW v AS SELECT label, big FROM 'a.parquet' a JOIN 'b.csv.gz' b ON a.ID = b.id; SELECT * FROM v`)
	assert.Zero(t, status, stderr)
	assert.Contains(t, stdout, "| tags  | MAP<STRING, BIGINT>             |\n| items | ARRAY<ROW<`x` INT, `y` STRING>> |")
	assert.Contains(t, stdout, "| +I | one   | 18446744073709551615 |")
}
