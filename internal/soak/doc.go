// Package soak holds the test that an engine in steady use does not grow. docs/limits.md describes it.
package soak
