package image

import (
	"errors"
	"sync"
)

const (
	maxPathLength = 4096
	maxLayers     = 500
	// maxWindow is the most memory that a zstd stream may ask for, as in the zstd program.
	maxWindow = 128 << 20
)

// allowance is what is left of one limit.
type allowance struct {
	left     int64
	exceeded error
}

func (a *allowance) spend(amount int64) error {
	if amount > a.left {
		return a.exceeded
	}
	a.left -= amount
	return nil
}

// budget bounds the time and memory that one image may take, over all of its layers.
type budget struct {
	entries, nodes, names, bytes, steps, kept, passes allowance
	// mutex guards the second passes, which start after the image has been read.
	mutex sync.Mutex
}

func newBudget() *budget {
	tooMany := errors.New("has more than the limit of 1,000,000 files")
	return &budget{
		entries: allowance{1_000_000, tooMany},
		nodes:   allowance{1_000_000, tooMany},
		names:   allowance{192 << 20, errors.New("has more than the limit of 192 MiB of file names")},
		bytes:   allowance{64 << 30, errors.New("unpacks to more than the limit of 64 GiB")},
		steps:   allowance{50_000_000, errors.New("has too many deep paths or links to follow")},
		kept:    allowance{32 << 20, errors.New("has more small files than are kept")},
		passes: allowance{32, errors.New("the compressed archive has been read again too often; " +
			"decompress it first")},
	}
}
