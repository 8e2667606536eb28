// Package lsp serves package editor's answers over the Language Server Protocol.
package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"ctrdlint/internal/engine"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/parallel"
	"ctrdlint/internal/snapshot"
)

// Options say what a server checks with.
type Options struct {
	// Check has the rules and the flags. Its paths are the server's to set.
	Check engine.Options
	// Open returns the saved files, as seen from a directory.
	Open    func(dir string) *snapshot.Snapshot
	Version string
}

// ErrNoShutdown says that the editor went away without the shutdown request.
var ErrNoShutdown = errors.New("the editor closed the connection without a shutdown request")

// server holds what the editor has told it. Messages arrive one at a time, and only answers are made side by side.
type server struct {
	Options

	conn *jsonrpc2.Conn
	// watches says that the editor can be asked to report changes on disk.
	watches, isInitialized, isShutDown bool
	folders                            []string
	// projects are by directory, and byURI has that of each open document.
	projects map[string]*project
	byURI    map[string]*project
	// requests has the function that cancels each request in progress, by its id.
	requests sync.Map
	lock     sync.Mutex
}

// Serve talks to an editor until that says exit, or closes the input.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	s := &server{Options: options, projects: map[string]*project{}, byURI: map[string]*project{}}
	stream := jsonrpc2.NewBufferedStream(pipe{in, out}, jsonrpc2.VSCodeObjectCodec{})
	<-jsonrpc2.NewConn(ctx, stream, s).DisconnectNotify()
	s.lock.Lock()
	defer s.lock.Unlock()
	for _, p := range s.projects {
		p.stop()
	}
	if !s.isShutDown {
		return ErrNoShutdown
	}
	return nil
}

// pipe is the two standard streams, which the process closes as it ends.
type pipe struct {
	io.Reader
	io.Writer
}

func (pipe) Close() error { return nil }

// answer makes the result of a request. It runs beside later messages.
type answer func(context.Context) (any, error)

// Handle implements jsonrpc2.Handler.
func (s *server) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.conn = conn
	if request.Notif {
		// A notification has no answer in which to say that it is malformed.
		_ = parallel.Guard(func() { s.notice(ctx, request) })
		return
	}
	makeResult := s.prepare(request)
	own, cancel := context.WithCancel(ctx)
	s.requests.Store(request.ID, cancel)
	go func() {
		defer cancel()
		defer s.requests.Delete(request.ID)
		var result any
		var err error
		if fault := parallel.Guard(func() { result, err = makeResult(own) }); fault != nil {
			err = fault
		}
		// A reply fails only if the editor has gone, which ends the server.
		if err == nil {
			_ = conn.Reply(ctx, request.ID, result)
		} else if coded, ok := errors.AsType[*jsonrpc2.Error](err); ok {
			_ = conn.ReplyWithError(ctx, request.ID, coded)
		} else {
			_ = conn.ReplyWithError(ctx, request.ID, &jsonrpc2.Error{Code: jsonrpc2.CodeInternalError, Message: err.Error()})
		}
	}()
}

func result(value any) answer { return func(context.Context) (any, error) { return value, nil } }

func refusal(code int64, message string) answer {
	return func(context.Context) (any, error) { return nil, &jsonrpc2.Error{Code: code, Message: message} }
}

func decode[Params any](request *jsonrpc2.Request) (params Params, err error) {
	if request.Params == nil {
		return params, errors.New(request.Method + " has no parameters")
	}
	return params, json.Unmarshal(*request.Params, &params)
}

// prepare takes from the server's state what a request needs.
func (s *server) prepare(request *jsonrpc2.Request) answer {
	feature := features()[request.Method]
	switch {
	case request.Method == "initialize":
		return s.initialize(request)
	case !s.isInitialized:
		return refusal(codeNotInitialized, "the first request must be initialize")
	case s.isShutDown:
		return refusal(jsonrpc2.CodeInvalidRequest, "the server has been shut down")
	case request.Method == "shutdown":
		s.isShutDown = true
		return result(nil)
	case feature == nil:
		return refusal(jsonrpc2.CodeMethodNotFound, "ctrdlint does not offer "+request.Method)
	}
	params, err := decode[documentParams](request)
	if err != nil {
		return refusal(jsonrpc2.CodeInvalidParams, err.Error())
	}
	p := s.byURI[params.Document.URI]
	if p == nil {
		return result(nil)
	}
	asked := p.question(params)
	return func(ctx context.Context) (any, error) { return feature(ctx, asked) }
}

func (s *server) initialize(request *jsonrpc2.Request) answer {
	params, err := decode[initializeParams](request)
	if err != nil {
		return refusal(jsonrpc2.CodeInvalidParams, err.Error())
	}
	s.isInitialized, s.watches = true, params.Capabilities.Workspace.Watching.DynamicRegistration
	if len(params.Folders) == 0 {
		params.Folders = []folder{{params.RootURI}}
	}
	s.folders = s.pathsOf(params.Folders)
	return result(object{"capabilities": capabilities(), "serverInfo": object{"name": "ctrdlint", "version": s.Version}})
}

func (s *server) notice(ctx context.Context, request *jsonrpc2.Request) {
	switch request.Method {
	case "exit":
		_ = s.conn.Close()
	case "initialized":
		if s.watches {
			watchers := object{"watchers": []object{{"globPattern": "**/*"}}}
			_, _ = s.conn.DispatchCall(ctx, "client/registerCapability", object{"registrations": []object{
				{"id": "files", "method": "workspace/didChangeWatchedFiles", "registerOptions": watchers},
			}})
		}
	case "$/cancelRequest":
		params, _ := decode[struct{ ID jsonrpc2.ID }](request)
		if cancel, found := s.requests.Load(params.ID); found {
			cancel.(context.CancelFunc)()
		}
	case "workspace/didChangeWorkspaceFolders":
		params, _ := decode[foldersParams](request)
		removed := s.pathsOf(params.Event.Removed)
		s.folders = slices.DeleteFunc(s.folders, func(dir string) bool { return slices.Contains(removed, dir) })
		s.folders = append(s.folders, s.pathsOf(params.Event.Added)...)
	case "workspace/didChangeWatchedFiles":
		params, _ := decode[watchedParams](request)
		s.changedOnDisk(s.pathsOf(params.Changes))
	default:
		if params, err := decode[documentParams](request); err == nil {
			s.changeDocument(request.Method, params)
		}
	}
}

func (s *server) changedOnDisk(files []string) {
	for dir, p := range s.projects {
		if slices.ContainsFunc(files, func(file string) bool {
			inside, isBelow := nodefs.Below(dir, file)
			return isBelow && !strings.HasPrefix(inside, ".git/")
		}) {
			p.refresh()
		}
	}
}

func (s *server) changeDocument(method string, params documentParams) {
	uri := params.Document.URI
	p := s.byURI[uri]
	switch {
	case method == "textDocument/didOpen":
		if file, isFile := s.pathOf(uri); isFile {
			s.byURI[uri] = s.projectOf(file)
			s.byURI[uri].open(uri, file, params.Document.Version, params.Document.Text)
		}
	case p == nil:
	case method == "textDocument/didChange" && len(params.Changes) > 0:
		p.edit(uri, params.Document.Version, params.Changes[len(params.Changes)-1].Text)
	case method == "textDocument/didSave":
		p.refresh()
	case method == "textDocument/didClose":
		delete(s.byURI, uri)
		p.close(uri)
	}
}

// projectOf returns what is checked along with a file: the innermost of the editor's folders that holds it, else
// its git repository, and else only the open files of its directory.
func (s *server) projectOf(file string) *project {
	dir := ""
	for _, each := range s.folders {
		if _, holds := nodefs.Below(each, file); holds && len(each) > len(dir) {
			dir = each
		}
	}
	isWhole := dir != ""
	if !isWhole {
		if dir, isWhole = s.Open("/").RepositoryOf(path.Dir(file)); !isWhole {
			dir = path.Dir(file)
		}
	}
	if s.projects[dir] == nil {
		s.projects[dir] = newProject(s.Options, s.conn, dir, isWhole)
	}
	return s.projects[dir]
}

// pathOf returns the file that a URI names, with its links followed, as a check names it. It need not exist.
func (s *server) pathOf(uri string) (string, bool) {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" || !path.IsAbs(parsed.Path) {
		return "", false
	}
	disk, missing := s.Open("/"), ""
	for file := path.Clean(parsed.Path); file != "/"; file = path.Dir(file) {
		if resolved, _, err := disk.Locate(file); err == nil {
			return path.Join(resolved, missing), true
		}
		missing = path.Join(path.Base(file), missing)
	}
	return "/" + missing, true
}

func (s *server) pathsOf(folders []folder) []string {
	var paths []string
	for _, each := range folders {
		if file, isFile := s.pathOf(each.URI); isFile {
			paths = append(paths, file)
		}
	}
	return paths
}
