package target

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/distro"
	"ctrdlint/internal/host"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/settings"
	"ctrdlint/merge"
)

// mountDeclared stacks a target's `path`, `layers` and `files`, and takes out its `without`.
func (l *loader) mountDeclared(s *Scope, declared *settings.Target, t *Target) (*nodefs.Stack, error) {
	files := nodefs.NewStack()
	if declared.Path != "" {
		base, err := l.mountPath(s, declared.Path, t)
		if err != nil {
			return nil, settings.ErrorAt(declared.At("path"), "path of target %q: %w", t.Name, err)
		}
		files = base
	}
	for _, written := range declared.Layers {
		dir, mode, err := l.ws.LocateIn(s.Top, s.Abs(written))
		if err == nil && !mode.IsDir() {
			err = fmt.Errorf("%s is not a directory; map a single file with `files`", written)
		}
		if err == nil {
			err = l.checkLayer(dir, written)
		}
		if err != nil {
			return nil, settings.ErrorAt(declared.At("layers"), "layer of target %q: %w", t.Name, err)
		}
		files = files.Under(l.ws.Layer(dir))
		t.home = cmp.Or(t.home, dir)
	}
	files, err := l.mapFiles(s, declared, files)
	if err != nil {
		return nil, err
	}
	for _, nodePath := range declared.Without {
		var had bool
		if files, had = without(files, nodePath); !had {
			return nil, settings.ErrorAt(declared.At("without"), "target %q has no file at the node path %s", t.Name, nodePath)
		}
	}
	if tree := nodefs.New(files); t.distribution == "" && distro.Detect(tree) == "" &&
		!tree.Holds(t.RootFile()) && !tree.Holds(path.Dir(merge.DefaultConfig)) && !t.Provides(t.RootFile()) {
		return nil, settings.ErrorAt(declared.At(), "%w: target %q has no %s; a layer stands for the node's root directory", ErrNothingToCheck, t.Name, t.RootFile())
	}
	return files, nil
}

// mountPath reads a target's `path` as the command line would, except that it is one node.
func (l *loader) mountPath(s *Scope, written string, t *Target) (*nodefs.Stack, error) {
	file, mode, err := l.ws.LocateIn(s.Top, s.Abs(written))
	if err != nil {
		return nil, err
	}
	at, ok, err := classify(l.ws, file, mode, t.Config)
	if err != nil {
		return nil, err
	}
	if !ok {
		at = place{form: fragments, path: file}
		if path.Base(file) == path.Base(certsDir) {
			at.form = registryHosts
		} else if found, _ := l.ws.Tree(file).Glob("/*.toml"); len(found) == 0 && t.distribution == "" {
			return nil, fmt.Errorf("%w: no containerd configuration in %q", ErrNothingToCheck, written)
		}
	}
	return t.mount(l.ws, at)
}

func (l *loader) mapFiles(s *Scope, declared *settings.Target, files *nodefs.Stack) (*nodefs.Stack, error) {
	mapped := map[string]*nodefs.Layer{}
	for _, member := range settings.EntriesOf(declared.Keys.Get("files")) {
		if !path.IsAbs(member.Name) {
			return nil, settings.ErrorAt(member.Span, "%q is not an absolute path on the node: write \"%s\" = \"path/in/the/repository\"", member.Name, merge.DefaultConfig)
		}
		file, mode, err := l.ws.LocateIn(s.Top, s.Abs(declared.Files[member.Name]))
		if err == nil {
			err = l.install(mapped, files, member.Name, file, mode)
		}
		if err != nil {
			return nil, settings.ErrorAt(member.Span, "%w", err)
		}
	}
	return files.With(mapped), nil
}

// install adds a file or directory to entries. As with cp, a file goes inside a node path that is a directory.
func (l *loader) install(entries map[string]*nodefs.Layer, files *nodefs.Stack, nodePath, file string, mode fs.FileMode) error {
	if !mode.IsDir() && !mode.IsRegular() {
		return l.ws.Named(file, nodefs.ErrNotRegular)
	}
	if !mode.IsDir() && (strings.HasSuffix(nodePath, "/") || nodefs.New(files).IsDir(nodePath)) {
		nodePath = path.Join(nodePath, path.Base(file))
	}
	entries[path.Clean(nodePath)] = l.ws.Layer(file)
	return nil
}

// without hides a node path, and reports whether anything was there.
func without(files *nodefs.Stack, nodePath string) (*nodefs.Stack, bool) {
	if nodePath = path.Join("/", nodePath); nodePath == "/" || !nodefs.New(files).Holds(nodePath) {
		return files, false
	}
	return files.With(map[string]*nodefs.Layer{nodePath: nodefs.Removed()}), true
}

// flagLayers returns what --without and --with do to a node, in that order, by node path.
func (l *loader) flagLayers(files *nodefs.Stack) (map[string]*nodefs.Layer, error) {
	layers := map[string]*nodefs.Layer{}
	for _, nodePath := range l.options.Without {
		var had bool
		if files, had = without(files, nodePath); had {
			l.removed[nodePath], layers[path.Join("/", nodePath)] = true, nodefs.Removed()
		}
	}
	for _, pair := range l.options.With {
		if err := l.addWith(layers, files, pair); err != nil {
			return nil, fmt.Errorf("--with %s: %w", pair, err)
		}
	}
	return layers, nil
}

func (l *loader) addWith(added map[string]*nodefs.Layer, files *nodefs.Stack, pair string) error {
	split := strings.LastIndex(pair, "=/")
	if split <= 0 {
		return errors.New("write FILE=NODE_PATH with an absolute node path, such as nvidia.toml=" + dropInDir + "/99-nvidia.toml")
	}
	typed, nodePath := pair[:split], pair[split+1:]
	if !host.IsStream(typed) {
		file, mode, err := l.ws.Locate(typed)
		if err == nil {
			return l.install(added, files, nodePath, file, mode)
		}
		if !l.ws.IsSnapshot() {
			return err
		}
	}
	// It is a stream, or a file that a snapshot lacks because git does not track it.
	file, err := l.ws.Live().ReadInput(typed)
	if err != nil {
		return err
	}
	if strings.HasSuffix(nodePath, "/") || nodefs.New(files).IsDir(nodePath) {
		nodePath = path.Join(nodePath, path.Base(typed))
	}
	added[nodePath] = nodefs.Made(file)
	return nil
}

// checkLayer refuses a layer that would add nothing to the node by mistake, and so hide what it should add.
func (l *loader) checkLayer(dir, written string) error {
	tree := l.ws.Tree(dir)
	top, _ := l.ws.RepositoryOf(path.Dir(dir))
	entries, err := tree.ReadDir("/")
	switch {
	case err != nil:
		return l.ws.Named(dir, err)
	case len(entries) == 0 && slices.Contains(l.ws.Submodules(top), dir):
		return fmt.Errorf("%s is a submodule that is not checked out; run `git submodule update --init`", written)
	case tree.Holds("/etc") || tree.Holds("/usr") || tree.Holds("/var") || tree.Holds("/opt"):
		return nil
	}
	if deeper, _ := tree.Glob("/*/etc/containerd"); len(deeper) > 0 {
		meant := path.Join(written, path.Dir(path.Dir(deeper[0])))
		return fmt.Errorf("%s adds nothing, since a layer stands for the node's root directory; did you mean %s?", written, meant)
	}
	l.notice("the layer " + l.ws.NameOf(dir) + " has no etc, usr, var or opt folder, so it probably adds nothing to the node")
	return nil
}
