package conformance

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/command"
	"github.com/freshet-sql/freshet/internal/racebuild"
	"github.com/freshet-sql/freshet/internal/vec"
)

// configuration is a way to run the cases that must not change their tables.
type configuration struct {
	name, set string
	exact     bool // whether it must not change their changelogs either
}

func configurations() []configuration {
	return []configuration{
		{name: "default", exact: true},
		{name: "batch-size-1", set: "SET 'freshet.batch-size' = '1';\n", exact: true},
		{name: "batch-size-3", set: "SET 'freshet.batch-size' = '3';\n", exact: true},
		{name: "parallelism-4", set: "SET 'parallelism.default' = '4';\n"},
		{name: "mini-batch", set: "SET 'table.exec.mini-batch.enabled' = 'true';\n"},
	}
}

// suits reports whether a suite is worth its time in this configuration.
func (c configuration) suits(s suite) bool { return !s.heavy || !quick() || c.name == "parallelism-4" }

// quick reports whether to take only a sample, as under the race detector, which makes the cases several times slower.
func quick() bool { return racebuild.On || testing.Short() }

func TestMain(m *testing.M) {
	time.Local = time.UTC // the zone of the recordings, and so of a script that sets none
	os.Exit(m.Run())
}

func casePaths(t *testing.T) []string {
	t.Helper()
	folder, err := filepath.Abs("../../testdata/cases")
	require.NoError(t, err)
	paths, err := filepath.Glob(filepath.Join(folder, "*.cases"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	return paths
}

func suiteName(path string) string { return strings.TrimSuffix(filepath.Base(path), ".cases") }

func TestCases(t *testing.T) {
	var stdout bytes.Buffer // shared, since growing it to a long changelog costs more than the query
	for _, path := range casePaths(t) {
		t.Run(suiteName(path), func(t *testing.T) {
			s := loadSuite(t, path)
			for turn, config := range configurations() {
				if !config.suits(s) {
					continue
				}
				t.Run(config.name, func(t *testing.T) {
					s.enter(t)
					for i, c := range s.cases {
						if !quick() || (i+turn)%3 == 0 {
							t.Run(c.name, func(t *testing.T) { c.run(t, config, &stdout) })
						}
					}
				})
			}
		})
	}
}

func (c testCase) run(t *testing.T, config configuration, stdout *bytes.Buffer) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var stderr strings.Builder
	stdout.Reset()
	status := command.Main(ctx, []string{"run", "--output", "json", "-e", config.set + c.script}, strings.NewReader(""), stdout, &stderr)
	require.NotContains(t, stderr.String(), "goroutine ", "it crashed")
	if c.check == "error" {
		require.Equal(t, 1, status, "it must be refused")
		require.NoError(t, matchError(c, stderr.String()))
		return
	}
	require.Zero(t, status, stderr.String())
	got, err := lastResult(vec.View(stdout.Bytes()))
	if err == nil {
		err = got.match(c, config.exact)
	}
	if err != nil {
		t.Error(err)
	}
}
