// Package guest holds the benchmarks of what the library costs the service that hosts it. They use
// only the public API, and each measures its baseline in the same run. docs/performance.md describes them.
package guest
