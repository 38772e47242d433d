package conformance

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/freshet-sql/freshet/internal/command"
)

// Flink ran these scripts, so the check may object only to their bare queries.
func TestCheckAcceptsWhatFlinkDid(t *testing.T) {
	t.Setenv("FLINK_HOME", "")
	relativePath := regexp.MustCompile(`('path' *= *')([^/'])`)
	for _, path := range casePaths(t) {
		if name := suiteName(path); strings.HasSuffix(name, "corrected") || strings.HasPrefix(name, "nexmark") && quick() || name == "nexmark-q6" {
			continue
		}
		t.Run(suiteName(path), func(t *testing.T) {
			s := loadSuite(t, path)
			s.enter(t)
			folder, err := os.Getwd()
			require.NoError(t, err)
			for i, c := range s.cases {
				if suiteName(path) == "over-more" && c.name == "whole-partition" {
					break // the answers from here on are not Flink's
				}
				if c.check == "error" || strings.HasPrefix(c.name, "corrected-") || quick() && i%8 != 0 {
					continue
				}
				var stdout, stderr strings.Builder
				script := relativePath.ReplaceAllString(c.script, "${1}"+folder+"/$2")
				command.Main(t.Context(), []string{"check", "--flink", "-"}, strings.NewReader(script), &stdout, &stderr)
				assert.Regexp(t, "not ready for Flink|FLINK_HOME is not set", stderr.String(), c.name)
				for line := range strings.Lines(stdout.String()) {
					if strings.HasPrefix(line, "error") && !strings.Contains(line, "bare query") {
						t.Errorf("%s: %s", c.name, line)
					}
				}
			}
		})
	}
}
