// Command compile turns the profiles' TOML files into Go data, so that a run parses none of them.
// `go generate ./internal/profile` runs it.
package main

import (
	"log"
	"os"
)

const outputName = "schemas_gen.go"

func main() {
	text, err := compile(os.DirFS("releases"))
	if err == nil {
		err = os.WriteFile(outputName, text, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
