package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"ctrdlint/internal/nodefs"
	"ctrdlint/merge"
)

// mountDeclared stacks a target's `path`, `layers` and `files`, and takes out its `without`.
func (l *loader) mountDeclared(s *settings, declared *targetSettings, t *Target) (*stack, error) {
	var layers []*entry
	if declared.Path != "" {
		base, err := l.mountPath(s, declared.Path, t)
		if err != nil {
			return nil, errorAt(declared.at("path"), "path of target %q: %w", t.Name, err)
		}
		layers = base.layers
	}
	for _, written := range declared.Layers {
		dir, mode, err := l.ws.locateIn(s.top, s.abs(written))
		if err == nil && !mode.IsDir() {
			err = fmt.Errorf("%s is not a directory; map a single file with `files`", written)
		}
		if err != nil {
			return nil, errorAt(declared.at("layers"), "layer of target %q: %w", t.Name, err)
		}
		layers = append(layers, diskEntry(dir))
	}
	files, err := l.mapFiles(s, declared, newStack(l.ws, layers...))
	if err != nil {
		return nil, err
	}
	for _, nodePath := range declared.Without {
		var had bool
		if files, had = without(files, nodePath); !had {
			return nil, errorAt(declared.at("without"), "target %q has no file at the node path %s", t.Name, nodePath)
		}
	}
	if tree := nodefs.New(files); !holds(tree, t.rootFile()) && !holds(tree, path.Dir(merge.DefaultConfig)) && !t.Provides(t.rootFile()) {
		return nil, errorAt(declared.at(), "%w: target %q has no %s; a layer stands for the node's root directory", ErrNothingToCheck, t.Name, t.rootFile())
	}
	return files, nil
}

// mountPath reads a target's `path` as the command line would, except that it is one node.
func (l *loader) mountPath(s *settings, written string, t *Target) (*stack, error) {
	file, mode, err := l.ws.locateIn(s.top, s.abs(written))
	if err != nil {
		return nil, err
	}
	at, ok, err := l.ws.classify(file, mode, t.Config)
	if err != nil {
		return nil, err
	}
	if !ok {
		at = place{form: fragments, path: file}
		if path.Base(file) == path.Base(certsDir) {
			at.form = registryHosts
		} else if found, _ := l.ws.tree(file).Glob("/*.toml"); len(found) == 0 {
			return nil, fmt.Errorf("%w: no containerd configuration in %q", ErrNothingToCheck, written)
		}
	}
	return t.mount(l.ws, at)
}

func (l *loader) mapFiles(s *settings, declared *targetSettings, files *stack) (*stack, error) {
	mapped := map[string]*entry{}
	for _, member := range entriesOf(declared.keys.Get("files")) {
		if !path.IsAbs(member.Name) {
			return nil, errorAt(member.Span, "%q is not an absolute path on the node: write \"%s\" = \"path/in/the/repository\"", member.Name, merge.DefaultConfig)
		}
		file, mode, err := l.ws.locateIn(s.top, s.abs(declared.Files[member.Name]))
		if err == nil {
			err = install(mapped, files, member.Name, file, mode)
		}
		if err != nil {
			return nil, errorAt(member.Span, "%w", err)
		}
	}
	return files.with(mapped), nil
}

// install adds a file or directory to entries. As with cp, a file goes inside a node path that is a directory.
func install(entries map[string]*entry, files *stack, nodePath, file string, mode fs.FileMode) error {
	if !mode.IsDir() && !mode.IsRegular() {
		return files.ws.named(file, nodefs.ErrNotRegular)
	}
	if !mode.IsDir() && (strings.HasSuffix(nodePath, "/") || nodefs.New(files).IsDir(nodePath)) {
		nodePath = path.Join(nodePath, path.Base(file))
	}
	entries[path.Clean(nodePath)] = diskEntry(file)
	return nil
}

// without hides a node path, and reports whether anything was there.
func without(files *stack, nodePath string) (*stack, bool) {
	if nodePath = path.Join("/", nodePath); nodePath == "/" || !holds(nodefs.New(files), nodePath) {
		return files, false
	}
	return files.with(map[string]*entry{nodePath: {kind: removed}}), true
}

// applyFlags does what --without and --with ask, in that order.
func (l *loader) applyFlags(files *stack) (*stack, error) {
	for _, nodePath := range l.options.Without {
		var had bool
		if files, had = without(files, nodePath); had {
			l.removed[nodePath] = true
		}
	}
	added := map[string]*entry{}
	for _, pair := range l.options.With {
		if err := l.addWith(added, files, pair); err != nil {
			return nil, fmt.Errorf("--with %s: %w", pair, err)
		}
	}
	return files.with(added), nil
}

func (l *loader) addWith(added map[string]*entry, files *stack, pair string) error {
	split := strings.LastIndex(pair, "=/")
	if split <= 0 {
		return errors.New("write FILE=NODE_PATH with an absolute node path, such as nvidia.toml=" + dropInDir + "/99-nvidia.toml")
	}
	typed, nodePath := pair[:split], pair[split+1:]
	if !isStream(typed) {
		file, mode, err := l.ws.locate(typed)
		if err == nil {
			return install(added, files, nodePath, file, mode)
		}
		if l.ws.live == nil {
			return err
		}
	}
	// It is a stream, or a file that a snapshot lacks because git does not track it.
	file, err := cmp.Or(l.ws.live, l.ws).ReadInput(typed)
	if err != nil {
		return err
	}
	if strings.HasSuffix(nodePath, "/") || nodefs.New(files).IsDir(nodePath) {
		nodePath = path.Join(nodePath, path.Base(typed))
	}
	added[nodePath] = &entry{kind: madeFile, label: file.Name, data: file.Data}
	return nil
}
