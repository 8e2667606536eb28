// Package parallel spreads independent work over all cores.
package parallel

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls do with every number below count, on all cores. Once a call returns false no
// more are started, but every lower number has had its call. A panic in a call is raised again in the caller.
func For(count int, do func(int) bool) {
	var next atomic.Int64
	var failure atomic.Pointer[any]
	work := func() {
		defer func() {
			if cause := recover(); cause != nil {
				next.Store(int64(count))
				failure.Store(&cause)
			}
		}()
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
	if cause := failure.Load(); cause != nil {
		panic(*cause)
	}
}

// Guard calls do, and returns its panic as an error.
func Guard(do func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("ctrdlint failed here, through a fault of its own: %v", cause)
		}
	}()
	do()
	return nil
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
