//go:build !unix

package host

import (
	"io/fs"
	"os"
)

func copyOwner(*os.File, fs.FileInfo) {}
