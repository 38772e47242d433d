// Package manual tests the README and the other pages: their code, the output that they show, and their links.
// docs/architecture.md says what each kind of block must satisfy.
package manual
