package units

import (
	"math"
	"strconv"
)

// Bytes writes a size for people to read, such as "1.5 MiB".
func Bytes(n int64) string {
	size, names := float64(n), []string{"bytes", "KiB", "MiB", "GiB", "TiB"}
	for size >= 1024 && len(names) > 1 {
		size, names = size/1024, names[1:]
	}
	return strconv.FormatFloat(math.Round(size*10)/10, 'f', -1, 64) + " " + names[0]
}
