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
	"ctrdlint/merge/release"
)

// form is a way in which a repository holds a node's configuration.
type form int

const (
	rootFS form = iota
	// configFolder stands for the directory of the root file.
	configFolder
	// fragments are drop-ins without a root file: a folder of them, or one.
	fragments
	// registryHosts are a certs.d folder, or one of its hosts.toml files.
	registryHosts
	oneFile
)

const (
	dropInDir = "/etc/containerd/conf.d"
	certsDir  = "/etc/containerd/certs.d"
	hostsFile = "hosts.toml"
	rootName  = "config.toml"
)

// place is where one target's files are.
type place struct {
	form form
	// path is a directory, unless isFile is set.
	path   string
	isFile bool
	// config is the daemon's --config flag, if the place implies one.
	config string
}

// isDropInDir reports whether a directory is named like conf.d.
func isDropInDir(dir string) bool { return strings.HasSuffix(dir, ".d") }

// classify tells the form of a path that the user named. It reports false for a directory
// that has to be searched.
func (w *Workspace) classify(file string, mode fs.FileMode, config string) (place, bool, error) {
	if !mode.IsDir() {
		if !mode.IsRegular() {
			return place{}, false, w.named(file, nodefs.ErrNotRegular)
		}
		return place{form: formOfFile(file), path: file, isFile: true}, true, nil
	}
	tree, rootFile := w.tree(file), cmp.Or(config, merge.DefaultConfig)
	if holds(tree, rootFile) {
		return place{form: rootFS, path: file}, true, nil
	}
	if _, data, err := tree.ReadFile(path.Base(rootFile)); err == nil && (config != "" || !sniff(data).foreign()) ||
		err != nil && holds(tree, path.Base(rootFile)) {
		return place{form: configFolder, path: file}, true, nil
	}
	if entries, err := tree.ReadDir(path.Dir(merge.DefaultConfig)); len(entries) > 0 || errors.Is(err, nodefs.ErrLinkLoop) {
		return place{form: rootFS, path: file}, true, nil
	}
	return place{}, false, nil
}

// rootFSAround finds the root file system of a path that names its root file or that file's folder,
// so that absolute imports and links resolve as they do when the whole tree is named.
func (w *Workspace) rootFSAround(typed string) (place, bool) {
	file := w.abs(typed)
	for _, config := range rootFiles {
		prefix, ok := strings.CutSuffix(file, config)
		if !ok && path.Base(config) == rootName {
			prefix, ok = strings.CutSuffix(file, path.Dir(config))
		}
		if !ok {
			continue
		}
		if root, mode, err := w.locate(prefix + "/"); err == nil && mode.IsDir() && holds(w.tree(root), config) {
			return place{form: rootFS, path: root, config: config}, true
		}
	}
	return place{}, false
}

func formOfFile(file string) form {
	switch {
	case path.Base(file) == hostsFile:
		return registryHosts
	case isDropInDir(path.Dir(file)) && path.Ext(file) == ".toml" && path.Base(file) != rootName:
		return fragments
	default:
		return oneFile
	}
}

// holds reports whether a tree has anything at a path, be it a dangling link or unreadable.
func holds(tree *nodefs.Tree, nodePath string) bool {
	_, _, err := tree.Resolve(nodePath)
	if !errors.Is(err, fs.ErrNotExist) {
		return !errors.Is(err, nodefs.ErrNotDir)
	}
	entries, _ := tree.ReadDir(path.Dir(nodePath))
	for _, each := range entries {
		if each.Name() == path.Base(nodePath) {
			return true
		}
	}
	return false
}

// mount returns the node file system that a place stands for, with its root file at config.
func (w *Workspace) mount(at place, config string, releases []release.Release) (*stack, error) {
	switch at.form {
	case rootFS:
		return newStack(w, diskEntry(at.path)), nil
	case configFolder:
		return w.mountFolder(at.path, path.Dir(config)), nil
	case fragments:
		return w.mountFragments(at, config, releases)
	case registryHosts:
		return w.mountHosts(at, config), nil
	default:
		return w.mountFile(at.path, config), nil
	}
}

// mountFolder leaves out ctrdlint's own files, which a glob in `imports` would match.
func (w *Workspace) mountFolder(dir, nodeDir string) *stack {
	folder, own := newStack(w, layerWith(nodeDir, diskEntry(dir))), map[string]*entry{}
	for _, name := range []string{SettingsFile, defaultBaseline} {
		if nodePath := path.Join(nodeDir, name); folder.find(nodePath).err == nil {
			own[nodePath] = &entry{kind: removed}
		}
	}
	return folder.with(own)
}

// mountFile installs a file as the root file. Of its neighbours, which may be the configs of other
// nodes, only those come along that it imports, and the folders that containerd's own are named like.
func (w *Workspace) mountFile(file, config string) *stack {
	dir, nodeDir := path.Dir(file), path.Dir(config)
	entries := map[string]*entry{config: diskEntry(file)}
	folder := w.mountFolder(dir, nodeDir)
	if path.Base(file) != path.Base(config) {
		folder = folder.with(map[string]*entry{config: entries[config], path.Join(nodeDir, path.Base(file)): {kind: removed}})
	}
	wanted := append(reachedFrom(nodefs.New(folder), config), path.Join(nodeDir, path.Base(certsDir)))
	if path.Base(file) == path.Base(config) {
		wanted = append(wanted, path.Join(nodeDir, path.Base(dropInDir)))
	}
	for _, nodePath := range wanted {
		inside, ok := below(nodeDir, nodePath)
		name, _, _ := strings.Cut(inside, "/")
		if found := folder.find(path.Join(nodeDir, name)); ok && name != "." && found.err == nil {
			entries[path.Join(nodeDir, name)] = found.parts[0]
		}
	}
	return newStack(w).with(entries)
}

func (w *Workspace) mountFragments(at place, config string, releases []release.Release) (*stack, error) {
	var files *stack
	if at.isFile {
		files = newStack(w, layerWith(path.Join(dropInDir, path.Base(at.path)), diskEntry(at.path)))
	} else {
		files = w.mountFolder(at.path, dropInDir)
	}
	tree, pattern := nodefs.New(files), dropInDir+"/*.toml"
	matches, err := tree.Glob(pattern)
	if err != nil {
		return nil, w.named(at.path, err)
	}
	outlines := make([]outline, len(matches))
	for i, match := range matches {
		_, data, _ := tree.ReadFile(match) // The simulation reports a file that cannot be read.
		outlines[i] = sniff(data)
	}
	root := fmt.Sprintf("version = %d\nimports = [%q]\n", assumedVersion(outlines, releases), pattern)
	return files.with(map[string]*entry{config: assumedRoot(root)}), nil
}

func (w *Workspace) mountHosts(at place, config string) *stack {
	nodePath := certsDir
	if at.isFile {
		nodePath = path.Join(certsDir, path.Base(path.Dir(at.path)), hostsFile)
	}
	root := fmt.Sprintf("version = 2\n[plugins.\"io.containerd.grpc.v1.cri\".registry]\nconfig_path = %q\n", certsDir)
	return newStack(w).with(map[string]*entry{nodePath: diskEntry(at.path), config: assumedRoot(root)})
}

func assumedRoot(text string) *entry {
	return &entry{kind: madeFile, label: "<assumed config.toml>", data: []byte(text)}
}
