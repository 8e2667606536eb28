package rewrite

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/text"
	"ctrdlint/merge/source"
)

// Inline is a mirror's endpoints or a TLS key, as a config file of the node has it.
type Inline struct {
	// Host is the name in the header, and Folder that of the hosts file that takes the key over.
	Host, Folder, Key   string
	Header, Pair, Value source.Span
}

// Hosts gathers the hosts files that many nodes are to get, and writes the steps that make them.
type Hosts struct {
	// Exists reports whether the repository has a file.
	Exists func(name string) bool

	files []hostsFile
	keys  []inlineKey
	// needsTemplate is set if no list of files says what the source does, as when a variable holds the endpoints.
	needsTemplate bool
	// hasWildcard and hasOwnServer say that some node has a mirror for "*", or one in the place of its registry.
	hasWildcard, hasOwnServer bool
}

type hostsFile struct {
	NewFile

	step   source.Span
	guards []guard
}

// inlineKey is an Inline as the source spells it.
type inlineKey struct {
	name        string
	host, value source.Span
	step        source.Span
}

// Add takes in the files that one node is to get, and the keys that they replace. last is the step that
// changes the config last.
func (h *Hosts) Add(files []File, keys []Inline, last source.Span) error {
	var pairs []string
	for _, key := range keys {
		own := inlineKey{name: key.Key, step: stepOf(key.Header, last)}
		header := viewOf(text.Of(key.Header), 0)
		pair := viewOf(text.Of(key.Pair), strings.IndexByte(key.Pair.Text(), '='))
		start := strings.LastIndex(header.data, key.Host)
		if start < 0 || own.step.IsZero() {
			return notOwnLine(key.Pair)
		}
		own.host, _ = header.extent(start, start+len(key.Host))
		own.value, _ = pair.extent(key.Value.Start-key.Pair.Start, len(pair.data))
		pairs = slices.Concat(pairs, header.placeholders(), pair.placeholders())
		if !slices.ContainsFunc(h.keys, own.isLike) {
			h.keys = append(h.keys, own)
		}
		h.hasWildcard = h.hasWildcard || key.Host == "*"
		h.hasOwnServer = h.hasOwnServer || key.Key == "endpoint" && strings.Contains(key.Value.Text(), "//"+key.Host+`"`)
	}
	for i := 0; i < len(pairs); i += 2 {
		h.needsTemplate = h.needsTemplate || strings.ContainsAny(pairs[i], `"'[`)
	}
	variables := strings.NewReplacer(pairs...)
	for _, file := range files {
		key := keys[max(slices.IndexFunc(keys, func(key Inline) bool { return key.Folder == path.Base(path.Dir(file.Path)) }), 0)]
		made := hostsFile{step: stepOf(key.Header, last)}
		made.Path, made.Lines = variables.Replace(file.Path), linesOf(variables.Replace(string(file.After)))
		if origin := key.Header.Origin(); !origin.IsZero() {
			made.guards = guardsAt(blocksOf(origin.File), origin.Start)
		}
		at := slices.IndexFunc(h.files, func(other hostsFile) bool {
			return other.Path == made.Path && positionOf(other.step) == positionOf(made.step)
		})
		if at < 0 {
			h.files = append(h.files, made)
		} else if !slices.Equal(h.files[at].Lines, made.Lines) {
			h.needsTemplate = true
		}
	}
	return nil
}

func (k inlineKey) isLike(other inlineKey) bool {
	return k.name == other.name && isSameFile(k.value, other.value) && k.value.Start == other.value.Start
}

// placeholders returns what each placeholder of a text prints, followed by its spelling.
func (v view) placeholders() []string {
	var pairs []string
	var previous source.Span
	for _, piece := range v.Text {
		span, isPlaced := v.place(piece)
		switch {
		case !isPlaced || v.isHome(piece):
			span = source.Span{}
		case span == previous:
			pairs[len(pairs)-2] += piece.Data
		default:
			pairs = append(pairs, piece.Data, span.Text())
		}
		previous = span
	}
	return pairs
}

// Edits returns the steps that make the files, each after the one that wrote its keys.
func (h *Hosts) Edits() ([]Edit, error) {
	if len(h.files) == 0 {
		return nil, nil
	}
	first := h.files[0]
	isGuarded := slices.ContainsFunc(h.keys, func(key inlineKey) bool { return len(key.guards()) > 0 })
	if way := idiomAfter(first.step); way.task != nil && (isGuarded || h.needsTemplate) {
		return h.tasks(way, path.Dir(path.Dir(first.Path)))
	}
	if h.needsTemplate {
		return nil, RefusalError("the mirrors and TLS keys at " + cmp.Or(h.keys[0].value, first.step).String() +
			" depend on their variables in a way that no list of hosts files follows")
	}
	var edits []Edit
	for _, file := range h.files {
		way := idiomAfter(file.step)
		if way.file == nil {
			return nil, RefusalError("no file can be added after " + file.step.String())
		}
		var out guarded
		guards := beyond(file.guards, guardsAt(blocksOf(file.step.File), way.at.Start))
		out.add(slices.DeleteFunc(guards, guard.isShell), way.file(file.NewFile)...)
		edits = append(edits, insertLines(file.step.File, way.at.Start, out.close()))
	}
	return edits, nil
}

func (k inlineKey) guards() []guard {
	if k.value.IsZero() {
		return nil
	}
	return guardsAt(blocksOf(k.value.File), k.value.Start)
}
