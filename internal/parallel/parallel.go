// Package parallel spreads independent work over all cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls do with every number below count, on all cores. Once a call returns false no
// more are started, but every lower number has had its call.
func For(count int, do func(int) bool) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			if !do(i) {
				next.Store(int64(count))
			}
		}
	}
	var workers sync.WaitGroup
	for range min(count, runtime.GOMAXPROCS(0)) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
}

// Map returns what a function makes of each item, in their order.
func Map[T, R any](items []T, do func(T) R) []R {
	results := make([]R, len(items))
	For(len(items), func(i int) bool {
		results[i] = do(items[i])
		return true
	})
	return results
}
