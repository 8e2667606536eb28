package lsp

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sourcegraph/jsonrpc2"

	"ctrdlint/internal/discover"
	"ctrdlint/internal/editor"
	"ctrdlint/internal/engine"
	"ctrdlint/internal/host"
	"ctrdlint/internal/snapshot"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/internal/testing/lsptest"
	"ctrdlint/rules"
)

const (
	rootText   = "version = 2\nimports = [\"/etc/containerd/conf.d/*.toml\"]\n"
	firstText  = "version = 2\n[plugins.\"io.containerd.grpc.v1.cri\"]\nsandbox_image = \"example.com/pause:3\"\n"
	secondText = "version = 2\n[plugins.\"io.containerd.grpc.v1.cri\"]\nenable_selinux = true\n"
)

// session is a server on a directory that holds a node with one drop-in.
type session struct {
	*lsptest.Client

	t   *testing.T
	dir string
	// ended gets what Serve returns.
	ended chan error
	// gate, if set, is called as each whole check starts.
	gate atomic.Pointer[func()]
}

func start(t *testing.T) *session {
	t.Helper()
	files := fixture.Files{"a node/etc/containerd/config.toml": rootText, "a node/etc/containerd/conf.d/a.toml": firstText}
	dir, err := filepath.EvalSymlinks(files.Write(t))
	fixture.Must(t, err)
	s := &session{t: t, dir: dir + "/a node", ended: make(chan error, 1)}
	in, toServer := io.Pipe()
	fromServer, out := io.Pipe()
	options := Options{
		Check: engine.Options{Rules: rules.All(), Options: discover.Options{Releases: []string{"1.7.27"}}},
		Open: func(dir string) *snapshot.Snapshot {
			if gate := s.gate.Load(); gate != nil && dir != "/" {
				(*gate)()
			}
			return host.At(dir, nil)
		},
	}
	go func() { s.ended <- Serve(t.Context(), in, out, options) }()
	s.Client = lsptest.Connect(t, fromServer, toServer)
	return s
}

func initialized(t *testing.T) *session {
	t.Helper()
	s := start(t)
	s.initialize(lsptest.Object{"rootUri": lsptest.URI(s.dir)})
	return s
}

func (s *session) initialize(params lsptest.Object) {
	lsptest.Request[any](s.Client, "initialize", params)
	s.Tell("initialized", lsptest.Object{})
}

// uri names a file from containerd's folder.
func (s *session) uri(name string) string {
	return lsptest.URI(filepath.Join(s.dir, "etc/containerd", name))
}

// shows checks the diagnostics of a file, once the server has checked the latest text of an open one.
func (s *session) shows(open, uri string, want ...string) {
	s.t.Helper()
	s.Settle(open)
	var got []string
	s.Await("state", func(state lsptest.State) bool {
		for _, each := range state.Diagnostics[uri] {
			got = append(got, fmt.Sprintf("%d:%d %d %s", each.Range.Start.Line, each.Range.Start.Character, each.Severity, each.Code))
		}
		return true
	})
	fixture.Equal(s.t, got, want)
}

func (s *session) refuses(method string, params any, code int64) {
	s.t.Helper()
	err := s.Call(s.t.Context(), method, params, nil)
	if coded, ok := errors.AsType[*jsonrpc2.Error](err); !ok || coded.Code != code {
		s.t.Errorf("%s: got %v, want code %d", method, err, code)
	}
}

func TestAnUnsavedFileChangesTheFindingsOfAnother(t *testing.T) {
	s := initialized(t)
	first, second := s.uri("conf.d/a.toml"), s.uri("conf.d/b.toml")
	s.Type(second, secondText)
	s.shows(second, second, "1:0 1 plugin-replaced")
	s.shows(second, first, "2:0 4 plugin-replaced")

	s.Type(first, firstText)
	shown := lsptest.Request[hover](s.Client, "textDocument/hover", lsptest.At(first, 2, 3)).Contents.Value
	for _, want := range []string{"pause container", "plugin table replaced", "pause:3.8", "type: string"} {
		if !strings.Contains(shown, want) {
			t.Errorf("the hover lacks %q:\n%s", want, shown)
		}
	}
	winner := lsptest.Request[[]location](s.Client, "textDocument/definition", lsptest.At(first, 2, 3))
	fixture.Equal(t, fmt.Sprint(len(winner), winner[0].URI, winner[0].Range.Start), fmt.Sprint(1, second, editor.Position{Line: 1}))

	s.Tell("textDocument/didClose", lsptest.At(second, 0, 0))
	s.shows(first, second)
	s.shows(first, first)
}

func TestColumnsCountUTF16AndAFixApplies(t *testing.T) {
	s := initialized(t)
	root := s.uri("config.toml")
	s.Type(root, rootText+"debug = { format = \"😀\", levl = \"info\" }\n")
	s.Settle(root)
	s.Await("finding", func(state lsptest.State) bool {
		return slices.ContainsFunc(state.Diagnostics[root], func(d lsptest.Diagnostic) bool {
			return d.Code == "unknown-key" && d.Range.Start.Character == 25 && strings.Contains(d.Message, "\nhelp: ")
		})
	})
	s.Type(root, rootText+"# 😀\noom_scor = 1\n")
	actions := lsptest.Request[[]codeAction](s.Client, "textDocument/codeAction", lsptest.At(root, 3, 2))
	whole := editor.Range{Start: editor.Position{Line: 3}, End: editor.Position{Line: 4}}
	fixture.Equal(t, actions[0].Edit.Changes, map[string][]textEdit{root: {{whole, "oom_score = 1\n"}}})
	fixture.Equal(t, actions[0].Diagnostics[0].Code, "unknown-key")
}

func TestCompletion(t *testing.T) {
	s := initialized(t)
	root := s.uri("config.toml")
	s.Type(root, rootText+"plugin_")
	items := lsptest.Request[[]completionItem](s.Client, "textDocument/completion", lsptest.At(root, 2, 7))
	item := items[slices.IndexFunc(items, func(item completionItem) bool { return item.Label == "plugin_dir" })]
	fixture.Equal(t, fmt.Sprint(item.Kind, item.Tags, item.Edit), "10 [1] {{{2 0} {2 7}} plugin_dir = }")
}

func TestAStaleCheckShowsNothing(t *testing.T) {
	s := initialized(t)
	root := s.uri("config.toml")
	started, release := make(chan bool), make(chan bool)
	s.gate.Store(new(func() {
		s.gate.Store(nil)
		close(started)
		<-release
	}))
	s.Type(root, rootText+"oom_scor = 1\n")
	<-started
	ask := func(id uint64) jsonrpc2.Waiter {
		waiter, err := s.DispatchCall(t.Context(), "textDocument/hover", lsptest.At(root, 0, 0), jsonrpc2.PickID(jsonrpc2.ID{Num: id}))
		fixture.Must(t, err)
		return waiter
	}
	cancelled, outdated := ask(100), ask(101)
	s.Tell("$/cancelRequest", lsptest.Object{"id": 100})
	if err := cancelled.Wait(t.Context(), nil); !strings.Contains(fmt.Sprint(err), "cancelled") {
		t.Errorf("got %v", err)
	}
	s.Type(root, rootText)
	if err := outdated.Wait(t.Context(), nil); !strings.Contains(fmt.Sprint(err), "has changed") {
		t.Errorf("got %v", err)
	}
	close(release)
	s.shows(root, root)
}

func TestASaveDoesNotOutdateARequest(t *testing.T) {
	s := initialized(t)
	root := s.uri("config.toml")
	release := make(chan bool)
	s.gate.Store(new(func() { <-release }))
	s.Type(root, rootText)
	waiter, err := s.DispatchCall(t.Context(), "textDocument/hover", lsptest.At(root, 0, 0))
	fixture.Must(t, err)
	s.Tell("textDocument/didSave", lsptest.At(root, 0, 0))
	s.refuses("workspace/symbol", lsptest.Object{}, jsonrpc2.CodeMethodNotFound)
	close(release)
	fixture.Must(t, waiter.Wait(t.Context(), nil))
}

func TestChangesOnDisk(t *testing.T) {
	s := start(t)
	s.initialize(lsptest.Object{
		"workspaceFolders": []folder{{lsptest.URI(filepath.Dir(s.dir) + "/elsewhere")}, {lsptest.URI(s.dir)}},
		"capabilities":     json.RawMessage(`{"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}}}`),
	})
	s.Await("registration", func(state lsptest.State) bool {
		return strings.Contains(fmt.Sprint(state.Other), "didChangeWatchedFiles")
	})
	root, second := s.uri("config.toml"), s.uri("conf.d/b.toml")
	s.Type(root, rootText)
	s.shows(root, second)
	fixture.Must(t, os.WriteFile(s.dir+"/etc/containerd/conf.d/b.toml", []byte(secondText), 0o600))
	s.Tell("workspace/didChangeWatchedFiles", watchedParams{[]folder{{lsptest.URI(s.dir + "/.git/index")}, {"file:///other"}}})
	s.shows(root, second)
	s.Tell("workspace/didChangeWatchedFiles", watchedParams{[]folder{{second}}})
	s.shows(root, second, "1:0 1 plugin-replaced")
}

func TestAFileOutsideAnyFolderIsCheckedAlone(t *testing.T) {
	s := start(t)
	s.initialize(lsptest.Object{"rootUri": nil})
	notes, config := lsptest.URI(s.dir+"/notes.toml"), lsptest.URI(s.dir+"/new.toml")
	s.Type("untitled:1", secondText)
	s.Type(notes, "[package]\nname = 1\n")
	s.shows(notes, notes)
	s.Type(config, secondText+"sandbox_imag = \"a\"\n")
	s.shows(config, config, "3:0 1 unknown-key")
	s.shows(config, notes)
	fixture.Equal(t, lsptest.Request[any](s.Client, "textDocument/hover", lsptest.At("untitled:1", 0, 0)), nil)
}

func TestAFileKeepsTheEditorsSpellingThroughALink(t *testing.T) {
	s := start(t)
	link := filepath.Dir(s.dir) + "/link"
	fixture.Must(t, os.Symlink(s.dir, link))
	s.initialize(lsptest.Object{})
	s.Tell("workspace/didChangeWorkspaceFolders", lsptest.Object{"event": lsptest.Object{"added": []folder{{lsptest.URI(link)}}}})
	second := lsptest.URI(link + "/etc/containerd/conf.d/b.toml")
	s.Type(second, secondText)
	s.shows(second, second, "1:0 1 plugin-replaced")
}

func TestBrokenSettingsAreShown(t *testing.T) {
	s := initialized(t)
	root, settings := s.uri("config.toml"), lsptest.URI(s.dir+"/.ctrdlint.toml")
	s.Type(root, rootText)
	s.Type(settings, "\nnonsense = 1\n")
	s.shows(settings, settings, "1:0 1 ")
	fixture.Must(t, os.WriteFile(s.dir+"/.ctrdlint.toml", []byte("nonsense = 1\n"), 0o600))
	s.Tell("textDocument/didClose", lsptest.At(settings, 0, 0))
	s.shows(root, settings)
	s.Type(root, rootText+"\n")
	s.Settle(root)
	s.Await("state", func(state lsptest.State) bool {
		if len(state.Other) != 1 || !strings.Contains(state.Other[0], "nothing was checked: .ctrdlint.toml:1") {
			t.Errorf("want one message: %q", state.Other)
		}
		return true
	})
}

func TestLifeCycle(t *testing.T) {
	s := start(t)
	s.refuses("textDocument/hover", lsptest.At("file:///a", 0, 0), codeNotInitialized)
	s.refuses("initialize", nil, jsonrpc2.CodeInvalidParams)
	s.initialize(lsptest.Object{})
	s.refuses("textDocument/hover", lsptest.Object{"position": "here"}, jsonrpc2.CodeInvalidParams)
	s.Tell("textDocument/didChange", lsptest.At("file:///never-opened", 0, 0))
	s.Tell("textDocument/didOpen", nil)
	lsptest.Request[any](s.Client, "shutdown", nil)
	s.refuses("textDocument/hover", lsptest.At("file:///a", 0, 0), jsonrpc2.CodeInvalidRequest)
	s.Tell("exit", nil)
	fixture.Must(t, <-s.ended)

	s = initialized(t)
	fixture.Must(t, s.Close())
	if err := <-s.ended; !errors.Is(err, ErrNoShutdown) {
		t.Errorf("got %v", err)
	}
}
