package guest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkFirstResult opens an engine, declares a table and a view, writes a row and reads its total.
func BenchmarkFirstResult(b *testing.B) {
	report(b, func() figures {
		times := make([]time.Duration, sized(200))
		for i := range times {
			var h *host
			times[i] = timed(func() {
				h = newHost(b, createTotals)
				h.insert([]event{{7, 30}}, 1)
				requireTotals(b, h.Engine, map[int64]total{7: {1, 30}})
			})
			h.close()
		}
		return figures{"first-ms": ratio(times[0], time.Millisecond), "p50-ms": ratio(quantile(times, 0.5), time.Millisecond)}
	})
}

func BenchmarkBinarySize(b *testing.B) {
	megabytes := func(program, linkerFlags string) float64 {
		path := filepath.Join(b.TempDir(), program)
		output, err := exec.CommandContext(b.Context(), "go", "build", "-ldflags="+linkerFlags, "-o", path, "./testdata/"+program).CombinedOutput()
		require.NoError(b, err, "%s", output)
		info, err := os.Stat(path)
		require.NoError(b, err)
		return float64(info.Size()) / million
	}
	report(b, func() figures {
		return figures{
			"added-MB":          megabytes("hosting", "") - megabytes("bare", ""),
			"stripped-added-MB": megabytes("hosting", "-s -w") - megabytes("bare", "-s -w"),
		}
	})
}
