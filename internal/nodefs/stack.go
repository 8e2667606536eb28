package nodefs

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"ctrdlint/merge/source"
)

// Stack is a file system made of layers, as in an overlay mount: directories merge, and anything
// else hides what lies under it. It looks up one name at a time, so the host never follows a link.
type Stack struct {
	// layers are bottom first.
	layers []*Layer
	root   *visible

	mutex sync.Mutex
	seen  map[string]*visible
	// contents and listings are what has been read since the last Forget, as each step of a check asks again.
	contents map[*Layer][]byte
	listings map[*Layer][]fs.DirEntry
	// opened has the node paths of the files that were read.
	opened map[string]bool
}

// errAbsent is fs.ErrNotExist in the words of the operating system, which people know.
var errAbsent error = absentError{}

type absentError struct{}

func (absentError) Error() string { return "no such file or directory" }
func (absentError) Unwrap() error { return fs.ErrNotExist }

// visible is what the layers have at one path: a file, or the parts of a directory, top first.
type visible struct {
	parts []*Layer
	info  fs.FileInfo
	err   error
}

// NewStack returns the file system of some layers, bottom first.
func NewStack(layers ...*Layer) *Stack {
	root := &visible{parts: slices.Clone(layers), info: madeInfo{".", &Layer{kind: madeDir}}}
	slices.Reverse(root.parts)
	return &Stack{layers: layers, root: root, opened: map[string]bool{}}
}

// With returns the stack with entries put on top, by node path. Links on the way to one are followed.
func (s *Stack) With(entries map[string]*Layer) *Stack {
	if len(entries) == 0 {
		return s
	}
	tree, top := New(s), newDir()
	layers := append(slices.Clip(s.layers), top)
	for _, nodePath := range slices.Sorted(maps.Keys(entries)) {
		if at := ResolveParent(tree, nodePath); !top.put(at, entries[nodePath]) {
			layers = append(layers, At(at, entries[nodePath]))
		}
	}
	return NewStack(layers...)
}

// ResolveParent follows the links in as much of a path's directory as exists.
func ResolveParent(tree *Tree, nodePath string) string {
	nodePath = Absolute("/", nodePath)
	dir, _, err := tree.Resolve(path.Dir(nodePath))
	if err != nil {
		dir = ResolveParent(tree, path.Dir(nodePath))
	}
	return path.Join(dir, path.Base(nodePath))
}

func (s *Stack) find(name string) visible {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.seen == nil {
		s.seen = make(map[string]*visible)
		s.seen["."] = s.root
	}
	return *s.lookUp(path.Clean(strings.TrimLeft(name, "/")))
}

// Forget drops the remembered lookups, which take more memory than all else that is kept of a target.
func (s *Stack) Forget() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.seen, s.contents, s.listings = nil, nil, nil
}

func (s *Stack) lookUp(name string) *visible {
	found, ok := s.seen[name]
	if !ok {
		found = new(s.member(*s.lookUp(path.Dir(name)), path.Base(name)))
		s.seen[name] = found
	}
	return found
}

func (s *Stack) member(dir visible, name string) visible {
	if dir.err != nil {
		return dir
	}
	if !dir.info.IsDir() || name == ".." {
		return visible{err: errAbsent}
	}
	var found visible
	for _, part := range dir.parts {
		child, info, err := s.child(part, name)
		if isAbsent(err) {
			continue
		}
		if err != nil {
			return visible{err: err}
		}
		if child.kind == removed || found.info != nil && !info.IsDir() {
			break
		}
		if found.parts = append(found.parts, child); found.info == nil {
			found.info = info
		}
		if !info.IsDir() {
			break
		}
	}
	if found.info == nil {
		found.err = errAbsent
	}
	return found
}

func isAbsent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) }

func (s *Stack) child(dir *Layer, name string) (*Layer, fs.FileInfo, error) {
	child := dir.children[name]
	if dir.kind == stored {
		child = Stored(dir.fsys, Absolute(dir.path, name))
	}
	switch {
	case child == nil:
		return nil, nil, errAbsent
	case child.kind != stored:
		return child, madeInfo{name, child}, nil
	}
	info, err := fs.Lstat(child.fsys, relative(child.path))
	return child, renamedInfo{info, name}, err
}

// renamedInfo gives a file the name that it has on the node.
type renamedInfo struct {
	fs.FileInfo
	name string
}

func (i renamedInfo) Name() string { return i.name }

// follow is find with links resolved inside the stack.
func (s *Stack) follow(name string) visible {
	if found := s.find(name); found.err == nil && found.info.Mode()&fs.ModeSymlink == 0 {
		return found
	}
	resolved, _, err := New(s).Resolve(name)
	if err != nil {
		return visible{err: err}
	}
	return s.find(resolved)
}

// Lstat implements fs.ReadLinkFS.
func (s *Stack) Lstat(name string) (fs.FileInfo, error) {
	found := s.find(name)
	return found.info, found.err
}

// Stat implements fs.StatFS.
func (s *Stack) Stat(name string) (fs.FileInfo, error) {
	found := s.follow(name)
	return found.info, found.err
}

// ReadLink implements fs.ReadLinkFS.
func (s *Stack) ReadLink(name string) (string, error) {
	found := s.find(name)
	if found.err != nil {
		return "", found.err
	}
	if found.parts[0].kind != stored {
		return "", fs.ErrInvalid
	}
	return fs.ReadLink(found.parts[0].fsys, relative(found.parts[0].path))
}

// Open opens regular files only; directories are read with ReadDir.
func (s *Stack) Open(name string) (fs.File, error) {
	s.mutex.Lock()
	s.opened["/"+name] = true
	s.mutex.Unlock()
	switch found := s.follow(name); {
	case found.err != nil:
		return nil, found.err
	case found.info.IsDir():
		return nil, ErrIsDir
	case !found.info.Mode().IsRegular():
		return nil, ErrNotRegular
	case found.parts[0].kind == madeFile:
		return openInMemory(found.parts[0].data, found.info), nil
	case found.info.Size() > maxRemembered || found.info.Size() == 0:
		return found.parts[0].fsys.Open(relative(found.parts[0].path))
	default:
		data, err := remembered(s, &s.contents, found.parts[0], fs.ReadFile)
		if err != nil {
			return nil, err
		}
		return openInMemory(data, found.info), nil
	}
}

// Opened returns the node paths of the files that have been read, sorted.
func (s *Stack) Opened() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Sorted(maps.Keys(s.opened))
}

// ReadDir implements fs.ReadDirFS.
func (s *Stack) ReadDir(name string) ([]fs.DirEntry, error) {
	dir := s.follow(name)
	switch {
	case dir.err != nil:
		return nil, dir.err
	case !dir.info.IsDir():
		return nil, ErrNotDir
	case len(dir.parts) == 1 && dir.parts[0].kind == stored:
		return remembered(s, &s.listings, dir.parts[0], fs.ReadDir)
	}
	merged := map[string]fs.DirEntry{}
	for _, part := range slices.Backward(dir.parts) {
		if err := s.mergeEntries(merged, part); err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(
		maps.Values(merged),
		func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) },
	), nil
}

func (s *Stack) mergeEntries(merged map[string]fs.DirEntry, part *Layer) error {
	if part.kind == stored {
		entries, err := fs.ReadDir(part.fsys, relative(part.path))
		for _, each := range entries {
			merged[each.Name()] = each
		}
		return err
	}
	for name := range part.children {
		switch child, info, err := s.child(part, name); {
		case err != nil:
			return err
		case child.kind == removed:
			delete(merged, name)
		default:
			merged[name] = fs.FileInfoToDirEntry(info)
		}
	}
	return nil
}

// Holder returns the file system and path that hold a node path, or would hold it if it were created.
// It reports false for what is only in memory.
func (s *Stack) Holder(nodePath string) (fs.FS, string, bool) {
	nodePath = Absolute("/", nodePath)
	for at := nodePath; ; at = path.Dir(at) {
		found := s.find(at)
		rest, _ := Below(at, nodePath)
		for _, part := range found.parts {
			if part.fsys != nil {
				return part.fsys, path.Join(part.path, rest), at == nodePath || found.info.IsDir()
			}
			if part.kind == madeFile {
				return nil, "", false
			}
		}
		if at == "/" {
			return nil, "", false
		}
	}
}

// Top returns the uppermost layer's entry at a node path, or nil.
func (s *Stack) Top(nodePath string) *Layer {
	found := s.find(nodePath)
	if found.err != nil || len(found.parts) == 0 {
		return nil
	}
	return found.parts[0]
}

// Assembly implements text.FS.
func (s *Stack) Assembly(nodePath string) source.Assembly {
	if top := s.Top(nodePath); top != nil {
		return top.assembly
	}
	return nil
}

// IsAssumed reports whether the file at a node path only stands in for one that the repository lacks.
func (s *Stack) IsAssumed(nodePath string) bool {
	top := s.Top(nodePath)
	return top != nil && top.assumed
}

// Under returns the stack with more layers on top.
func (s *Stack) Under(layers ...*Layer) *Stack { return NewStack(slices.Concat(s.layers, layers)...) }

// Patched returns the stack with other contents at some node paths, under the same names. A nil content removes the file.
func (s *Stack) Patched(contents map[string][]byte) *Stack {
	layers := make(map[string]*Layer, len(contents))
	for nodePath, data := range contents {
		patched := Made(&source.File{Name: s.NameOf(nodePath), Data: data})
		patched.assumed = s.IsAssumed(nodePath)
		if fsys, file, ok := s.Holder(nodePath); ok {
			patched.fsys, patched.path = fsys, file
		}
		if data == nil {
			patched = Removed()
		}
		layers[nodePath] = patched
	}
	return s.With(layers)
}

// NameOf implements Named.
func (s *Stack) NameOf(nodePath string) string {
	if fsys, file, ok := s.Holder(nodePath); ok {
		return NameOf(fsys, file)
	}
	if top := s.Top(nodePath); top != nil && top.label != "" {
		return top.label
	}
	return strings.TrimPrefix(nodePath, "/")
}

// maxRemembered is the size up to which a file's content is kept.
const maxRemembered = 64 << 10

// remembered reads a stored layer only once.
func remembered[T any](s *Stack, cache *map[*Layer]T, layer *Layer, read func(fs.FS, string) (T, error)) (T, error) {
	s.mutex.Lock()
	value, found := (*cache)[layer]
	s.mutex.Unlock()
	if found {
		return value, nil
	}
	value, err := read(layer.fsys, relative(layer.path))
	if err != nil {
		return value, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if *cache == nil {
		*cache = map[*Layer]T{}
	}
	(*cache)[layer] = value
	return value, nil
}
