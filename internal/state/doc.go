// Package state holds the keyed stores in which operators remember rows.
//
// The stores are flat. [Keys] gives each distinct key a small integer, and everything else about
// that key lives in pointer-free arrays indexed by it, so the garbage collector has little to scan
// however many keys there are. Freed numbers and space are reused, and growth comes in small steps.
// A store belongs to one goroutine.
//
// A [Journal] follows the changes of an operator's stores, to write them into checkpoints as logical entries.
package state

// None is the number of no key and no row.
const None int32 = -1
