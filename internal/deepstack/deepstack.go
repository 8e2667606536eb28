// Package deepstack grows the main goroutine's stack in one step, before any library starts.
//
// distribution/reference compiles deeply nested patterns as it loads, and would otherwise have the
// stack copied five times over. Packages start in the order of their paths, as soon as their
// imports have, so this one must import nothing.
package deepstack

var _ = reserve(0)

// reserve has a large frame, which it does not touch when given 0.
//
//go:noinline
func reserve(at int) byte {
	if at == 0 {
		return 0
	}
	var first, second [100 << 10]byte
	first[at], second[at] = 1, 1
	return first[at-1] + second[at-1]
}
