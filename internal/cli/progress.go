package cli

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// A run shows its progress once it has taken progressAfter, and then every progressEvery.
const progressAfter, progressEvery = time.Second, 200 * time.Millisecond

// progress keeps one line on a terminal up to date, and takes it away before anything else is printed.
type progress struct {
	terminal io.Writer

	mutex sync.Mutex
	start time.Time
	timer *time.Timer
	// done and total count the nodes to check, once they are known.
	done, total    int
	shown, stopped bool
}

// begin shows the line after a delay.
func (p *progress) begin(delay time.Duration) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.start = time.Now()
	p.timer = time.AfterFunc(delay, p.draw)
}

func (p *progress) draw() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.stopped {
		return
	}
	doing := "working"
	if p.total > 0 {
		doing = fmt.Sprintf("checked %d of %d", p.done, p.total)
	}
	fmt.Fprintf(p.terminal, "\rctrdlint: %s (%.0f s)\x1b[K", doing, time.Since(p.start).Seconds())
	p.shown = true
	p.timer.Reset(progressEvery)
}

// count adds to the nodes that are checked, and to those that are to be.
func (p *progress) count(done, total int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.done, p.total = p.done+done, p.total+total
}

// stop takes the line away for good.
func (p *progress) stop() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.stopped = true
	p.erase()
}

func (p *progress) erase() {
	if p.shown {
		fmt.Fprint(p.terminal, "\r\x1b[K")
		p.shown = false
	}
}

// besideProgress is a stream that shares the terminal with the progress line.
type besideProgress struct {
	io.Writer
	progress *progress
}

func (w besideProgress) Write(data []byte) (int, error) {
	w.progress.mutex.Lock()
	defer w.progress.mutex.Unlock()
	w.progress.erase()
	return w.Writer.Write(data)
}
