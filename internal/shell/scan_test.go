package shell

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestScanningByLinesIsScanningTheWhole(t *testing.T) {
	parts := []string{"a", "e", " ", ";", "'", "`", `\`, "--", "/*", "/*+", "*/"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var text scanned
		for range 4 {
			line := ""
			for range random.IntN(5) {
				line += parts[random.IntN(len(parts))]
			}
			require.Equal(t, scan(text.raw+line), text.plus(line))
			text = text.plus(line + "\n")
		}
	}
}
