// Package golden holds the tests that resume the checkpoints of earlier releases, which are in testdata/checkpoints.
// testdata/README.md describes them.
package golden
