package gitfs

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"sync"
)

// maxKept is how much of a file is held. It exceeds every limit on an input, so that whoever reads
// a larger file refuses it by their own limit.
const maxKept = 16<<20 + 1

// blobs reads one repository's files from a single git process, which starts on first use.
type blobs struct {
	newProcess func() *exec.Cmd

	mutex     sync.Mutex
	process   *exec.Cmd
	requests  io.WriteCloser
	responses *bufio.Reader
}

func (b *blobs) start() error {
	process := b.newProcess()
	requests, err := process.StdinPipe()
	if err != nil {
		return err
	}
	responses, err := process.StdoutPipe()
	if err == nil {
		err = process.Start()
	}
	if err == nil {
		b.process, b.requests, b.responses = process, requests, bufio.NewReader(responses)
	}
	return err
}

// read returns the start of a blob, and its whole size.
func (b *blobs) read(id string) (data []byte, size int64, err error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.process == nil {
		if err = b.start(); err != nil {
			return nil, 0, err
		}
	}
	_, _ = io.WriteString(b.requests, id+"\n") // A failure shows as a missing answer.
	header, _ := b.responses.ReadString('\n')
	if _, err = fmt.Sscanf(header, id+" blob %d\n", &size); err != nil {
		return nil, 0, fmt.Errorf("git cannot read object %s: fetch it, or clone without --filter", id)
	}
	data = make([]byte, min(size, maxKept))
	if _, err = io.ReadFull(b.responses, data); err != nil || size > maxKept {
		b.stop()
		return data, size, err
	}
	_, err = b.responses.ReadByte()
	return data, size, err
}

func (b *blobs) stop() {
	if b.process != nil {
		_ = b.process.Process.Kill()
		_ = b.process.Wait()
		b.process = nil
	}
}
