package connectortest_test

import (
	"os"
	"testing"
)

// passes runs a test from within an example, and keeps its report out of that one's output.
func passes(test func(*testing.T)) bool {
	stdout := os.Stdout
	defer func() { os.Stdout = stdout }()
	os.Stdout = os.Stderr
	all := func(string, string) (bool, error) { return true, nil }
	return testing.RunTests(all, []testing.InternalTest{{Name: "ExampleRun", F: test}})
}
