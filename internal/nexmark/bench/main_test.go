//go:build unix

package main

import (
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSavedResultsGiveATableAndAChart(t *testing.T) {
	saved, redrawn := t.TempDir(), t.TempDir()
	require.NoError(t, results{Comparison: fromMemory, Events: 4e6, Flink: "2.2.0", Pairs: []pair{
		{"<q0>", timing{100, 150}, timing{1, 2}},
		{"q1", timing{4, 6}, timing{2, 3}},
	}}.save(saved))

	var out strings.Builder
	require.NoError(t, run(t.Context(), []string{"-out", redrawn, filepath.Join(saved, "nexmark-memory.json")}, &out, io.Discard))
	assert.Contains(t, out.String(), "| q1 | 1.00 | 2.00 | 2.00x | 6.00 | 3.00 |\n")
	assert.Contains(t, out.String(), "10.0x in geometric mean, and at least 2.0x (q1)", "100 times counts as 50")

	picture, err := os.ReadFile(filepath.Join(redrawn, "nexmark-memory.svg"))
	require.NoError(t, err)
	var chart struct {
		Texts []string `xml:"text"`
		Bars  []struct {
			Width string `xml:"width,attr"`
		} `xml:"rect"`
	}
	require.NoError(t, xml.Unmarshal(picture, &chart))
	assert.Subset(t, chart.Texts, []string{"<q0>", "100x", "q1", "2x"})
	require.Len(t, chart.Bars, 3)
	assert.Equal(t, []string{"590.0", "23.6"}, []string{chart.Bars[1].Width, chart.Bars[2].Width})
}

func TestCheckpointsAreReportedAsRateLost(t *testing.T) {
	r := results{Comparison: checkpoints, Pairs: []pair{
		{"q0", timing{Seconds: 1}, timing{Seconds: 1}},
		{"q1", timing{Seconds: 16}, timing{Seconds: 25}},
	}}
	assert.Contains(t, r.summary(), "20.0% in geometric mean, and at most 36.0% (q1)")
}

func TestBadArgumentsAreExplained(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("empty.json", []byte(`{"comparison": "files"}`), 0o644))
	for args, want := range map[string]string{
		"":                      "want one of files, memory, checkpoints",
		"files -events 50":      "after the flags",
		"-rounds 0 checkpoints": "must be above zero",
		"-only q5,q6 files":     `no query "q6"`,
		"empty.json":            "empty.json: want a comparison, and queries",
	} {
		assert.ErrorContains(t, run(t.Context(), strings.Fields(args), io.Discard, io.Discard), want)
	}
}
