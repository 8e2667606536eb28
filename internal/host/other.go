//go:build !unix

package host

import (
	"io/fs"
	"os"
)

func copyOwner(*os.File, fs.FileInfo) {}

const noWait = 0

var endingSignals = []os.Signal{os.Interrupt}
