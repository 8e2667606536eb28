// Package lsptest is a client of the language server, for tests and benchmarks.
package lsptest

import (
	"context"
	"encoding/json"
	"io"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"ctrdlint/internal/editor"
	"ctrdlint/internal/testing/fixture"
)

// patience only keeps a broken server from hanging a test.
const patience = time.Minute

// Object is a part of a message.
type Object = map[string]any

// Diagnostic is one as the server sends it.
type Diagnostic struct {
	Range         editor.Range
	Severity      int
	Code, Message string
	Tags          []int
}

// Client is an editor with some files open.
type Client struct {
	*jsonrpc2.Conn

	tb       testing.TB
	versions map[string]int

	lock sync.Mutex
	// changed is closed and replaced when the server has sent something.
	changed chan struct{}
	state   State
}

// State is what the server has sent so far.
type State struct {
	// Diagnostics and their Versions are by URI.
	Diagnostics map[string][]Diagnostic
	Versions    map[string]int
	// Other has the method and the parameters of each other message.
	Other []string
}

// Connect returns a client of the server at the other end of two streams. It sends nothing yet.
func Connect(tb testing.TB, from io.Reader, to io.WriteCloser) *Client {
	tb.Helper()
	c := &Client{
		tb: tb, versions: map[string]int{}, changed: make(chan struct{}),
		state: State{Diagnostics: map[string][]Diagnostic{}, Versions: map[string]int{}},
	}
	both := struct {
		io.Reader
		io.WriteCloser
	}{from, to}
	c.Conn = jsonrpc2.NewConn(context.Background(), jsonrpc2.NewBufferedStream(both, jsonrpc2.VSCodeObjectCodec{}), c)
	tb.Cleanup(func() { _ = c.Close() })
	return c
}

// Handle implements jsonrpc2.Handler.
func (c *Client) Handle(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) {
	c.lock.Lock()
	defer c.lock.Unlock()
	var published struct {
		URI         string
		Version     int
		Diagnostics []Diagnostic
	}
	if request.Method == "textDocument/publishDiagnostics" && json.Unmarshal(*request.Params, &published) == nil {
		c.state.Diagnostics[published.URI], c.state.Versions[published.URI] = published.Diagnostics, published.Version
	} else {
		c.state.Other = append(c.state.Other, request.Method+" "+string(*request.Params))
	}
	close(c.changed)
	c.changed = make(chan struct{})
}

// Await returns once what the server has sent meets a condition.
func (c *Client) Await(what string, holds func(State) bool) {
	c.tb.Helper()
	for deadline := time.After(patience); ; {
		c.lock.Lock()
		done, changed := holds(c.state), c.changed
		c.lock.Unlock()
		if done {
			return
		}
		select {
		case <-changed:
		case <-deadline:
			c.lock.Lock()
			defer c.lock.Unlock()
			c.tb.Fatalf("no %s: %+v", what, c.state)
		}
	}
}

// URI returns that of an absolute path.
func URI(file string) string { return (&url.URL{Scheme: "file", Path: file}).String() }

// Request sends one, and returns its result.
func Request[Result any](c *Client, method string, params any) (result Result) {
	c.tb.Helper()
	fixture.Must(c.tb, c.Call(c.tb.Context(), method, params, &result))
	return result
}

// Tell sends a notification.
func (c *Client) Tell(method string, params any) {
	c.tb.Helper()
	fixture.Must(c.tb, c.Notify(c.tb.Context(), method, params))
}

// Type gives a document a text, and opens it if it is not open. It returns the document's new version.
func (c *Client) Type(uri, text string) int {
	c.tb.Helper()
	c.versions[uri]++
	document := Object{"uri": uri, "version": c.versions[uri]}
	if c.versions[uri] == 1 {
		document["text"] = text
		c.Tell("textDocument/didOpen", Object{"textDocument": document})
	} else {
		c.Tell("textDocument/didChange", Object{"textDocument": document, "contentChanges": []Object{{"text": text}}})
	}
	return c.versions[uri]
}

// At returns the parameters of a request about a place, with lines and columns from 0.
func At(uri string, line, character int) Object {
	position := editor.Position{Line: line, Character: character}
	return Object{"textDocument": Object{"uri": uri}, "position": position, "range": editor.Range{Start: position, End: position}}
}

// Settle returns once the server has checked the latest text of an open document, and has sent what it found.
func (c *Client) Settle(uri string) {
	c.tb.Helper()
	Request[any](c, "textDocument/definition", At(uri, 0, 0))
}
