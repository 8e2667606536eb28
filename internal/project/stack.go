package project

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"

	"ctrdlint/internal/nodefs"
)

// stack is a file system made of layers, as in an overlay mount: directories merge, and anything
// else hides what lies under it. It looks up one name at a time, so the host never follows a link.
type stack struct {
	ws *Workspace
	// layers are bottom first.
	layers []*entry
	root   *visible

	mutex sync.Mutex
	seen  map[string]*visible
	// opened has the node paths of the files that were read.
	opened map[string]bool
}

// usualLookups is how many paths the check of a small tree asks for.
const usualLookups = 24

// visible is what the layers have at one path: a file, or the parts of a directory, top first.
type visible struct {
	parts []*entry
	info  fs.FileInfo
	err   error
}

func newStack(ws *Workspace, layers ...*entry) *stack {
	root := &visible{parts: slices.Clone(layers), info: madeInfo{".", &entry{kind: madeDir}}}
	slices.Reverse(root.parts)
	return &stack{ws: ws, layers: layers, root: root, opened: map[string]bool{}}
}

// with returns the stack with entries put on top, by node path. Links on the way to one are followed.
func (s *stack) with(entries map[string]*entry) *stack {
	if len(entries) == 0 {
		return s
	}
	tree, top := nodefs.New(s), newDir()
	layers := append(slices.Clip(s.layers), top)
	for _, nodePath := range slices.Sorted(maps.Keys(entries)) {
		if at := resolveParent(tree, nodePath); !top.put(at, entries[nodePath]) {
			layers = append(layers, layerWith(at, entries[nodePath]))
		}
	}
	return newStack(s.ws, layers...)
}

// resolveParent follows the links in as much of a path's directory as exists.
func resolveParent(tree *nodefs.Tree, nodePath string) string {
	nodePath = path.Join("/", nodePath)
	dir, _, err := tree.Resolve(path.Dir(nodePath))
	if err != nil {
		dir = resolveParent(tree, path.Dir(nodePath))
	}
	return path.Join(dir, path.Base(nodePath))
}

func (s *stack) find(name string) visible {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.seen == nil {
		s.seen = make(map[string]*visible, usualLookups)
		s.seen["."] = s.root
	}
	return *s.lookUp(path.Clean(strings.TrimLeft(name, "/")))
}

// forget drops the remembered lookups, which take more memory than all else that is kept of a target.
func (s *stack) forget() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.seen = nil
}

func (s *stack) lookUp(name string) *visible {
	found, ok := s.seen[name]
	if !ok {
		found = new(s.member(*s.lookUp(nodefs.Dir(name)), path.Base(name)))
		s.seen[name] = found
	}
	return found
}

func (s *stack) member(dir visible, name string) visible {
	if dir.err != nil {
		return dir
	}
	if !dir.info.IsDir() || name == ".." {
		return visible{err: syscall.ENOENT}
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
		found.err = syscall.ENOENT
	}
	return found
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) ||
		errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.ENAMETOOLONG)
}

func (s *stack) child(dir *entry, name string) (*entry, fs.FileInfo, error) {
	child := dir.children[name]
	if dir.kind == onDisk {
		child = diskEntry(nodefs.Join(dir.disk, name))
	}
	switch {
	case child == nil:
		return nil, nil, syscall.ENOENT
	case child.kind != onDisk:
		return child, madeInfo{name, child}, nil
	}
	info, err := s.ws.lstat(child.disk)
	return child, renamedInfo{info, name}, err
}

// renamedInfo gives a file the name that it has on the node.
type renamedInfo struct {
	fs.FileInfo
	name string
}

func (i renamedInfo) Name() string { return i.name }

// follow is find with links resolved inside the stack.
func (s *stack) follow(name string) visible {
	if found := s.find(name); found.err == nil && found.info.Mode()&fs.ModeSymlink == 0 {
		return found
	}
	resolved, _, err := nodefs.New(s).Resolve(name)
	if err != nil {
		return visible{err: err}
	}
	return s.find(resolved)
}

func (s *stack) Lstat(name string) (fs.FileInfo, error) {
	found := s.find(name)
	return found.info, found.err
}

func (s *stack) Stat(name string) (fs.FileInfo, error) {
	found := s.follow(name)
	return found.info, found.err
}

func (s *stack) ReadLink(name string) (string, error) {
	found := s.find(name)
	if found.err != nil {
		return "", found.err
	}
	return s.ws.readLink(found.parts[0].disk)
}

// Open opens regular files only; directories are read with ReadDir.
func (s *stack) Open(name string) (fs.File, error) {
	s.mutex.Lock()
	s.opened["/"+name] = true
	s.mutex.Unlock()
	switch found := s.follow(name); {
	case found.err != nil:
		return nil, found.err
	case found.info.IsDir():
		return nil, nodefs.ErrIsDir
	case !found.info.Mode().IsRegular():
		return nil, nodefs.ErrNotRegular
	case found.parts[0].kind == madeFile:
		return memoryFile{bytes.NewReader(found.parts[0].data), found.info}, nil
	default:
		return s.ws.open(found.parts[0].disk)
	}
}

func (s *stack) openedFiles() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Sorted(maps.Keys(s.opened))
}

func (s *stack) ReadDir(name string) ([]fs.DirEntry, error) {
	dir := s.follow(name)
	switch {
	case dir.err != nil:
		return nil, dir.err
	case !dir.info.IsDir():
		return nil, nodefs.ErrNotDir
	case len(dir.parts) == 1 && dir.parts[0].kind == onDisk:
		return s.ws.readDir(dir.parts[0].disk)
	}
	merged := map[string]fs.DirEntry{}
	for _, part := range slices.Backward(dir.parts) {
		if err := s.mergeEntries(merged, part); err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(merged), func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) }), nil
}

func (s *stack) mergeEntries(merged map[string]fs.DirEntry, part *entry) error {
	if part.kind == onDisk {
		entries, err := s.ws.readDir(part.disk)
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

// diskPath returns the file that holds a node path, or would hold it if it were created.
func (s *stack) diskPath(nodePath string) (string, bool) {
	nodePath = path.Join("/", nodePath)
	for at := nodePath; ; at = path.Dir(at) {
		found := s.find(at)
		rest, _ := below(at, nodePath)
		for _, part := range found.parts {
			if part.disk != "" {
				return path.Join(part.disk, rest), at == nodePath || found.info.IsDir()
			}
			if part.kind == madeFile {
				return "", false
			}
		}
		if at == "/" {
			return "", false
		}
	}
}

// origin returns what reports call a node path.
func (s *stack) origin(nodePath string) string {
	if file, ok := s.diskPath(nodePath); ok {
		return s.ws.name(file)
	}
	if found := s.find(nodePath); found.err == nil && found.parts[0].label != "" {
		return found.parts[0].label
	}
	return strings.TrimPrefix(nodePath, "/")
}
