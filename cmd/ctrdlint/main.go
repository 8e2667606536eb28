// Command ctrdlint checks containerd configuration by replaying how a release merges it.
package main

import (
	"os"

	"ctrdlint/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
