package lsp

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"ctrdlint/internal/editor"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/parallel"
	"ctrdlint/merge/source"
)

// pause is how long typing must stop before everything is checked again.
const pause = 150 * time.Millisecond

// document is a file that the editor has open.
type document struct {
	uri     string
	version int
	// File has the text of the buffer, and the name that reports use.
	*source.File
}

// project is a directory that is checked as a whole, with the editor's buffers laid over it.
type project struct {
	Options

	conn *jsonrpc2.Conn
	dir  string
	// isWhole is false for a directory of which only the open files are checked.
	isWhole bool

	// checking lets one whole check run at a time, so that those which were given up cannot pile up in memory.
	checking sync.Mutex

	// lock guards the rest.
	lock      sync.Mutex
	documents map[string]document
	// round is the check of the buffers as they are now, and latest the last analysis that was finished.
	round  *round
	latest *editor.Analysis
	// shown has the diagnostics that the editor holds, by URI, and said the last error that had no place.
	shown map[string][]diagnostic
	said  string
}

// round is one check, of one state of the buffers.
type round struct {
	// documents are by name.
	documents map[string]document
	// cancel is nil once the check has ended, since its analysis goes on using the context.
	cancel context.CancelFunc
	// hurry ends the pause, for a request that waits.
	hurry func()
	// done is closed when the round ends. analysis is then nil if a later round has replaced it.
	done     chan struct{}
	analysis *editor.Analysis
}

func newProject(options Options, conn *jsonrpc2.Conn, dir string, isWhole bool) *project {
	return &project{
		Options: options, conn: conn, dir: dir, isWhole: isWhole, documents: map[string]document{},
		round: &round{done: make(chan struct{})}, latest: editor.Empty(options.Check),
	}
}

func (p *project) open(uri, file string, version int, text string) {
	p.change(func() string {
		p.documents[uri] = document{uri, version, &source.File{Name: nodefs.Relative(p.dir, file), Data: []byte(text)}}
		return ""
	}).hurry()
}

func (p *project) edit(uri string, version int, text string) {
	p.change(func() string {
		name := p.documents[uri].Name
		p.documents[uri] = document{uri, version, &source.File{Name: name, Data: []byte(text)}}
		return name
	})
}

func (p *project) close(uri string) {
	p.change(func() string {
		delete(p.documents, uri)
		return ""
	})
}

// refresh checks again, because the files on disk may have changed.
func (p *project) refresh() { p.change(func() string { return "" }) }

func (p *project) stop() {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.round.end()
}

// end gives up the round, unless it is over. The project is locked.
func (r *round) end() {
	if r.cancel != nil {
		r.cancel()
		r.cancel = nil
		close(r.done)
	}
}

// change alters the documents, gives up the check of their old state, and starts that of the new.
// The function returns the name of the file in which somebody has typed, or "".
func (p *project) change(alter func() string) *round {
	p.lock.Lock()
	defer p.lock.Unlock()
	edited := alter()
	p.round.end()
	ctx, cancel := context.WithCancel(context.Background())
	waiting, hurry := context.WithTimeout(ctx, pause)
	p.round = &round{documents: map[string]document{}, cancel: cancel, hurry: hurry, done: make(chan struct{})}
	for _, each := range p.documents {
		p.round.documents[each.Name] = each
	}
	go p.run(ctx, waiting.Done(), p.round, p.latest, edited)
	return p.round
}

// run shows at once what an edit does to the main variants, and after a pause what a whole check finds.
func (p *project) run(ctx context.Context, paused <-chan struct{}, r *round, latest *editor.Analysis, edited string) {
	byName, byPath := map[string][]byte{}, map[string][]byte{}
	for name, each := range r.documents {
		byName[name], byPath[nodefs.Absolute(p.dir, name)] = each.Data, each.Data
	}
	if edited != "" {
		// The whole check meets any fault again, and reports it.
		_ = parallel.Guard(func() {
			if found, ok := latest.Preview(ctx, edited, byName); ok {
				p.ifCurrent(r, func() { p.publish(r, found, nil) })
			}
		})
	}
	<-paused
	p.checking.Lock()
	defer p.checking.Unlock()
	if ctx.Err() != nil {
		return
	}
	options, analysis := p.Check, editor.Empty(p.Check)
	if !p.isWhole {
		options.Paths = p.worthChecking(r)
	}
	var err error
	if p.isWhole || len(options.Paths) > 0 {
		if fault := parallel.Guard(func() { analysis, err = editor.Analyze(ctx, p.Open(p.dir).WithBuffers(byPath), options) }); fault != nil {
			err = fault
		}
	}
	if err != nil {
		analysis = editor.Empty(p.Check)
	}
	p.ifCurrent(r, func() {
		r.analysis, r.cancel, p.latest = analysis, nil, analysis
		p.publish(r, analysis.Diagnostics(), err)
		close(r.done)
	})
	// The next keystroke will need these.
	analysis.Nodes()
}

// worthChecking returns the open files that may concern containerd. A check reads any file that it is given by name.
func (p *project) worthChecking(r *round) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.documents)), func(name string) bool {
		return !editor.MayConcern(nodefs.Absolute(p.dir, name), r.documents[name].Data)
	})
}

// ifCurrent calls a function with the project locked, unless the round has been given up.
func (p *project) ifCurrent(r *round, do func()) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if r.cancel != nil {
		do()
	}
}

// uriOf returns the URI of a file that reports name. For an open one it is the editor's own spelling.
func (p *project) uriOf(r *round, name string) string {
	if open, isOpen := r.documents[name]; isOpen {
		return open.uri
	}
	return (&url.URL{Scheme: "file", Path: nodefs.Absolute(p.dir, name)}).String()
}

func (p *project) locationOf(r *round, span source.Span) location {
	return location{p.uriOf(r, span.File.Name), editor.RangeOf(span)}
}
