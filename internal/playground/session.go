// Package playground answers the requests of the page in playground/. Its types mirror playground/src/protocol.ts.
package playground

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"reflect"

	"ctrdlint/internal/editor"
	"ctrdlint/internal/engine"
	"ctrdlint/internal/parallel"
	"ctrdlint/internal/snapshot"
	"ctrdlint/merge/source"
	"ctrdlint/rules"
)

// File is one that the page has open.
type File struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Case is all that a check depends on.
type Case struct {
	Files []File `json:"files"`
	// Release is empty if the files are to decide.
	Release string `json:"release"`
}

// Request is a question about a case. Each method reads only some of the other members.
type Request struct {
	Method string `json:"method"`
	Case   Case   `json:"case"`
	// File is an index in the case, and Position a place in that file.
	File     int             `json:"file"`
	Position editor.Position `json:"position"`
	// Target names a node, To the release to migrate to, and Query words to look up.
	Target string `json:"target"`
	To     string `json:"to"`
	Query  string `json:"query"`
}

// Session keeps the analysis of the last case. The zero Session is ready for use, from one goroutine.
type Session struct {
	last     Case
	analysis *editor.Analysis
}

// Answer takes a Request as JSON, and returns an object with either `result` or `error`.
func (s *Session) Answer(request []byte) []byte {
	var result any
	var err error
	if fault := parallel.Guard(func() { result, err = s.answer(request) }); fault != nil {
		err = fault
	}
	reply := map[string]any{"result": result}
	if err != nil {
		reply = map[string]any{"error": editor.Empty(engine.Options{}).Printer.Line(err.Error())}
	}
	encoded, _ := json.Marshal(reply) // Every result is made of strings, numbers and booleans.
	return encoded
}

func (s *Session) answer(encoded []byte) (any, error) {
	var request Request
	if err := json.Unmarshal(encoded, &request); err != nil {
		return nil, err
	}
	switch request.Method {
	case "releases":
		return releases(), nil
	case "search":
		return search(request.Query, request.Case.Release), nil
	case "complete":
		if s.analysis != nil { // It needs no more of a check than the release.
			return completions(s.analysis, request.cursor()), nil
		}
	}
	analysis, err := s.analyze(request.Case)
	switch {
	case request.Method == "secrets": // Files that cannot be checked may hold some too.
		return secretsOf(analysis, request.Case), nil
	case err != nil:
		return nil, err
	}
	switch request.Method {
	case "check":
		return checked(analysis, request.Target), nil
	case "propose":
		return patched(analysis, request.To)
	case "complete":
		return completions(analysis, request.cursor()), nil
	case "hover":
		hover, _ := analysis.Hover(request.cursor())
		return hover, nil
	default:
		return nil, fmt.Errorf("there is no method %q", request.Method)
	}
}

func (r Request) cursor() source.Span { return editor.At(r.Case.Files[r.File].source(), r.Position) }

func (f File) source() *source.File { return &source.File{Name: f.Name, Data: []byte(f.Text)} }

// analyze returns an empty analysis along with an error.
func (s *Session) analyze(c Case) (*editor.Analysis, error) {
	if s.analysis != nil && reflect.DeepEqual(s.last, c) {
		return s.analysis, nil
	}
	options, contents := engine.Options{Rules: rules.All()}, map[string][]byte{}
	for _, file := range c.Files {
		if _, isTaken := contents[file.Name]; isTaken || !fs.ValidPath(file.Name) || file.Name == "." {
			return editor.Empty(options), fmt.Errorf("%q cannot be a file's name; give each its own, such as conf.d/a.toml", file.Name)
		}
		contents[file.Name] = []byte(file.Text)
	}
	if c.Release != "" {
		options.Releases = []string{c.Release}
	}
	if len(c.Files) == 1 { // A file that is named is read whatever it is called, as pasted text should be.
		options.Paths = []string{"./" + c.Files[0].Name}
	}
	analysis, err := editor.Analyze(context.Background(), snapshot.InMemory(contents), options)
	if err != nil {
		return editor.Empty(options), err
	}
	s.last, s.analysis = c, analysis
	return analysis, nil
}
