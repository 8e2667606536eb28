package warmup

import (
	"syscall"
	"unsafe"
)

const (
	// populateWrite is MADV_POPULATE_WRITE, which maps pages and leaves their content alone.
	populateWrite = 0x17
	// heapOfOneCheck is about what the libraries and a check of one small tree allocate.
	heapOfOneCheck = 1550 << 10
	// headStart is left to the main goroutine, which gets there first.
	headStart = 100 << 10
)

var _ = mapHeapAhead()

// mapHeapAhead has another core take the page faults of the heap that comes next. It is only a
// hint: an old kernel refuses it, and any kernel stops where the heap's mapping ends.
func mapHeapAhead() bool {
	end := new([40 << 10]byte) // Large enough for pages of its own, from which the heap grows on.
	go func() {
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, uintptr(unsafe.Pointer(end))+headStart, heapOfOneCheck-headStart, populateWrite)
	}()
	return true
}
