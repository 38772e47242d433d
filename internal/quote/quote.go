// Package quote writes names and strings into Flink SQL so that nothing in them is read as SQL.
package quote

import "strings"

// Name returns an identifier.
func Name(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// Text returns a string literal.
func Text(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
