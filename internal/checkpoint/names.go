package checkpoint

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The kinds of file in a storage.
const (
	manifestFile = "checkpoint"
	dataFile     = "data"
	markFile     = "mark"
)

const tokenLength = 16

// newToken returns 80 random bits as lower-case letters and digits.
func newToken() string { return strings.ToLower(rand.Text()[:tokenLength]) }

// newName names a file of a checkpoint. The token keeps a failed or late write from meeting another.
func newName(kind string, number int64) string {
	return fmt.Sprintf("%s-%012d-%s", kind, number, newToken())
}

// parseName takes apart what [newName] made. The kind is empty for any other name.
func parseName(name string) (kind string, number int64) {
	parts := strings.Split(name, "-")
	if len(parts) != 3 || len(parts[2]) != tokenLength || !slices.Contains([]string{manifestFile, dataFile, markFile}, parts[0]) {
		return "", 0
	}
	number, err := strconv.ParseInt(parts[1], 10, 64)
	if err != nil {
		return "", 0
	}
	return parts[0], number
}
