//go:build unix

package main

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const tables = `
CREATE TABLE bid (auction BIGINT, note STRING, price BIGINT) WITH ('connector' = 'preloaded', 'path' = 'bid.csv', 'format' = 'csv');
CREATE TABLE unused (id BIGINT) WITH ('connector' = 'preloaded', 'path' = 'missing.csv', 'format' = 'csv');
CREATE TABLE sink (low BIGINT, note STRING) WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'csv');
`

func TestInsertReadsThePreloadedRowsAndIsTimed(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("bid.csv", []byte("1,first,10\n1,second,20\n2,third,30\n"), 0o644))
	var out strings.Builder
	require.NoError(t, run(t.Context(), tables+`INSERT INTO sink
SELECT a.price, b.note FROM bid a JOIN bid b ON a.auction = b.auction AND a.price < b.price;`, &out))

	parts, err := filepath.Glob("out/part*")
	require.NoError(t, err)
	require.Len(t, parts, 1)
	written, err := os.ReadFile(parts[0])
	require.NoError(t, err)
	assert.Equal(t, "10,second\n", string(written))

	var report map[string]float64
	require.NoError(t, json.Unmarshal([]byte(out.String()), &report))
	assert.Positive(t, report["seconds"])
	assert.Contains(t, report, "cpu")
}

func TestBadScriptsAreExplained(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("bid.csv", []byte("1,first,ten\n"), 0o644))
	const insert = "INSERT INTO sink SELECT auction, note FROM bid;\n"
	for job, want := range map[string]string{
		"":              "must end with an INSERT",
		insert:          "loading bid", // though the query does not need the bad column
		insert + insert: "only the script's last INSERT",
	} {
		assert.ErrorContains(t, run(t.Context(), tables+job, io.Discard), want)
	}
}
