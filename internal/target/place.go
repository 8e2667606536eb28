package target

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/build"
	"ctrdlint/internal/assemble/distro"
	"ctrdlint/internal/host"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/settings"
	"ctrdlint/internal/sniff"
	"ctrdlint/internal/syntax/tomldoc"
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
	// repo is the files around the place, and found says that a search came upon it.
	repo  *repository
	found bool
	// isTop says that the place is the very directory that was searched.
	isTop bool
	// installers are the recipes that only copy the place's root file, and pins the releases that they name.
	installers []string
	pins       []build.Pin
}

// mainPath returns the place's root file, or else its only file or its folder.
func (at place) mainPath() string {
	switch at.form {
	case rootFS:
		return path.Join(at.path, cmp.Or(at.config, merge.DefaultConfig))
	case configFolder:
		return path.Join(at.path, rootName)
	default:
		return at.path
	}
}

// classify tells the form of a path that the user named. It reports false for a directory
// that has to be searched.
func classify(w *host.Workspace, file string, mode fs.FileMode, config string) (place, bool, error) {
	if !mode.IsDir() {
		if !mode.IsRegular() {
			return place{}, false, w.Named(file, nodefs.ErrNotRegular)
		}
		return place{form: formOfFile(file), path: file, isFile: true}, true, nil
	}
	tree, rootFile := w.Tree(file), cmp.Or(config, merge.DefaultConfig)
	if tree.Holds(rootFile) || slices.ContainsFunc(distro.Homes, tree.IsDir) {
		return place{form: rootFS, path: file}, true, nil
	}
	if _, data, err := tree.ReadFile(path.Base(rootFile)); err == nil && (config != "" || !sniff.Scan(data).IsForeign()) ||
		err != nil && tree.Holds(path.Base(rootFile)) {
		return place{form: configFolder, path: file}, true, nil
	}
	if entries, err := tree.ReadDir(path.Dir(merge.DefaultConfig)); len(entries) > 0 || errors.Is(err, nodefs.ErrLinkLoop) {
		return place{form: rootFS, path: file}, true, nil
	}
	return place{}, false, nil
}

// rootFSAround finds the root file system of a path that names its root file or that file's folder,
// so that absolute imports and links resolve as they do when the whole tree is named.
func rootFSAround(w *host.Workspace, typed string) (place, bool) {
	file := w.Abs(typed)
	for _, config := range build.RootFiles {
		prefix, ok := strings.CutSuffix(file, config)
		if !ok && path.Base(config) == rootName {
			prefix, ok = strings.CutSuffix(file, path.Dir(config))
		}
		if !ok {
			continue
		}
		if root, mode, err := w.Locate(prefix + "/"); err == nil && mode.IsDir() && w.Tree(root).Holds(config) {
			return place{form: rootFS, path: root, config: config}, true
		}
	}
	return place{}, false
}

func formOfFile(file string) form {
	switch {
	case path.Base(file) == hostsFile:
		return registryHosts
	case candidate{path: file}.isDropIn() && path.Base(file) != rootName:
		return fragments
	default:
		return oneFile
	}
}

// mountPlace returns the node file system that a place stands for, with its root file at config.
func mountPlace(w *host.Workspace, at place, config string, releases []release.Release) (*nodefs.Stack, error) {
	switch at.form {
	case rootFS:
		return nodefs.NewStack(w.Layer(at.path)), nil
	case configFolder:
		return mountFolder(w, at.path, path.Dir(config)), nil
	case fragments:
		return mountFragments(w, at, config, releases)
	case registryHosts:
		return mountHosts(w, at, config), nil
	default:
		return mountFile(w, at.path, config), nil
	}
}

// mountFolder leaves out ctrdlint's own files, which a glob in `imports` would match.
func mountFolder(w *host.Workspace, dir, nodeDir string) *nodefs.Stack {
	folder, own := nodefs.NewStack(nodefs.At(nodeDir, w.Layer(dir))), map[string]*nodefs.Layer{}
	for _, name := range []string{settings.FileName, settings.BaselineName} {
		if nodePath := path.Join(nodeDir, name); folder.Top(nodePath) != nil {
			own[nodePath] = nodefs.Removed()
		}
	}
	return folder.With(own)
}

// mountFile installs a file as the root file. Of its neighbours, which may be the configs of other
// nodes, only those come along that it imports, and the folders that containerd's own are named like.
func mountFile(w *host.Workspace, file, config string) *nodefs.Stack {
	dir, nodeDir := path.Dir(file), path.Dir(config)
	entries := map[string]*nodefs.Layer{config: w.Layer(file)}
	folder := mountFolder(w, dir, nodeDir)
	if path.Base(file) != path.Base(config) {
		folder = folder.With(map[string]*nodefs.Layer{config: entries[config], path.Join(nodeDir, path.Base(file)): nodefs.Removed()})
	}
	wanted := append(reachedFrom(nodefs.New(folder), config), path.Join(nodeDir, path.Base(certsDir)))
	if path.Base(file) == path.Base(config) {
		wanted = append(wanted, path.Join(nodeDir, path.Base(dropInDir)))
	}
	for _, nodePath := range wanted {
		inside, ok := nodefs.Below(nodeDir, nodePath)
		name, _, _ := strings.Cut(inside, "/")
		if found := folder.Top(path.Join(nodeDir, name)); ok && name != "." && found != nil {
			entries[path.Join(nodeDir, name)] = found
		}
	}
	return nodefs.NewStack().With(entries)
}

func mountFragments(w *host.Workspace, at place, config string, releases []release.Release) (*nodefs.Stack, error) {
	var files *nodefs.Stack
	if at.isFile {
		files = nodefs.NewStack(nodefs.At(path.Join(dropInDir, path.Base(at.path)), w.Layer(at.path)))
	} else {
		files = mountFolder(w, at.path, dropInDir)
	}
	root, err := dropInRoot(nodefs.New(files), []string{dropInDir}, releases)
	if err != nil {
		return nil, w.Named(at.path, err)
	}
	return files.With(map[string]*nodefs.Layer{config: root}), nil
}

// dropInRoot returns an assumed root file that imports the TOML files of some folders.
func dropInRoot(tree *nodefs.Tree, dirs []string, releases []release.Release) (*nodefs.Layer, error) {
	var outlines []sniff.Outline
	var patterns []any
	var failures error
	for _, dir := range dirs {
		patterns = append(patterns, dir+"/*.toml")
		matches, err := tree.Glob(dir + "/*.toml")
		failures = errors.Join(failures, err)
		for _, match := range matches {
			_, data, _ := tree.ReadFile(match) // The simulation reports a file that cannot be read.
			outlines = append(outlines, sniff.Scan(data))
		}
	}
	root := fmt.Sprintf("version = %d\nimports = %s\n", assumedVersion(outlines, releases), tomldoc.Format(patterns))
	return nodefs.Assumed(root), failures
}

// hostsRoot returns an assumed root file that only points at certs.d.
func hostsRoot() *nodefs.Layer {
	return nodefs.Assumed(fmt.Sprintf("version = 2\n[plugins.%q.registry]\nconfig_path = %q\n", keys.CRI, certsDir))
}

func mountHosts(w *host.Workspace, at place, config string) *nodefs.Stack {
	nodePath := certsDir
	if at.isFile {
		nodePath = path.Join(certsDir, path.Base(path.Dir(at.path)), hostsFile)
	}
	return nodefs.NewStack().With(map[string]*nodefs.Layer{nodePath: w.Layer(at.path), config: hostsRoot()})
}

// mountParts puts a loose file, or those of a folder, where a distribution reads them.
func mountParts(w *host.Workspace, at place, distribution string) *nodefs.Stack {
	files := []string{at.path}
	if !at.isFile {
		files = nil
		entries, _ := w.ReadDir(at.path) // Finding the place has listed it.
		for _, entry := range entries {
			if !entry.IsDir() && !isOwnFile(entry.Name()) && !sniff.IsOpaque(entry.Name()) {
				files = append(files, path.Join(at.path, entry.Name()))
			}
		}
	}
	layers := map[string]*nodefs.Layer{}
	for _, file := range files {
		layers[distro.Place(distribution, path.Base(file))] = w.Layer(file)
	}
	return nodefs.NewStack().With(layers)
}
