// Package warmup readies memory before any library starts. A check is so short that growing the
// stack and touching new pages would otherwise take a good part of it.
//
// Packages start in the order of their paths, as soon as their imports have, so this one must
// import nothing that a library does not also wait for.
package warmup

var _ = growStack(0)

// growStack has a large frame, which it does not touch when given 0. distribution/reference compiles
// deeply nested patterns as it loads, and would have the stack copied five times over.
//
//go:noinline
func growStack(at int) byte {
	if at == 0 {
		return 0
	}
	var first, second [100 << 10]byte
	first[at], second[at] = 1, 1
	return first[at-1] + second[at-1]
}
