//go:build js && wasm

// Command playground is the engine of the page in playground/, compiled to WebAssembly.
// It gives its worker one function, which takes a request as JSON and returns the reply.
package main

import (
	"syscall/js"

	"ctrdlint/internal/playground"
)

func main() {
	var session playground.Session
	js.Global().Set("ctrdlint", js.FuncOf(func(_ js.Value, args []js.Value) any {
		return string(session.Answer([]byte(args[0].String())))
	}))
	select {}
}
