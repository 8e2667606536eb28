package discover

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"ctrdlint/internal/assemble/distro"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/recognize"
	"ctrdlint/internal/settings"
	"ctrdlint/internal/snapshot"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge/release"
)

// mountPlace returns the node file system that a place stands for, with its main config at config.
func mountPlace(w *snapshot.Snapshot, at place, config string, releases []release.Release) (*nodefs.Stack, error) {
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
func mountFolder(w *snapshot.Snapshot, dir, nodeDir string) *nodefs.Stack {
	folder, own := nodefs.NewStack(nodefs.At(nodeDir, w.Layer(dir))), map[string]*nodefs.Layer{}
	for _, name := range []string{settings.FileName, settings.BaselineName} {
		if nodePath := path.Join(nodeDir, name); folder.Top(nodePath) != nil {
			own[nodePath] = nodefs.Removed()
		}
	}
	return folder.With(own)
}

// mountFile installs a file as the main config. Of its neighbours, which may be the configs of other
// nodes, only those come along that it imports, and the folders that containerd's own are named like.
func mountFile(w *snapshot.Snapshot, file, config string) *nodefs.Stack {
	dir, nodeDir := path.Dir(file), path.Dir(config)
	entries := map[string]*nodefs.Layer{config: w.Layer(file)}
	folder := mountFolder(w, dir, nodeDir)
	if path.Base(file) != path.Base(config) {
		folder = folder.With(
			map[string]*nodefs.Layer{config: entries[config], path.Join(nodeDir, path.Base(file)): nodefs.Removed()},
		)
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

func mountFragments(w *snapshot.Snapshot, at place, config string, releases []release.Release) (*nodefs.Stack, error) {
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

// dropInRoot returns an assumed main config that imports the TOML files of some folders.
func dropInRoot(tree *nodefs.Tree, dirs []string, releases []release.Release) (*nodefs.Layer, error) {
	var outlines []recognize.Outline
	var patterns []any
	var failures error
	for _, dir := range dirs {
		patterns = append(patterns, dir+"/*.toml")
		matches, err := tree.Glob(dir + "/*.toml")
		failures = errors.Join(failures, err)
		for _, match := range matches {
			_, data, _ := tree.ReadFile(match) // The simulation reports a file that cannot be read.
			outlines = append(outlines, recognize.Scan(data))
		}
	}
	root := fmt.Sprintf("version = %d\nimports = %s\n", assumedVersion(outlines, releases), tomldoc.Format(patterns))
	return nodefs.Assumed(root), failures
}

// hostsRoot returns an assumed main config that only points at certs.d.
func hostsRoot() *nodefs.Layer {
	return nodefs.Assumed(fmt.Sprintf("version = 2\n[plugins.%q.registry]\nconfig_path = %q\n", keys.CRI, certsDir))
}

func mountHosts(w *snapshot.Snapshot, at place, config string) *nodefs.Stack {
	nodePath := certsDir
	if at.isFile {
		nodePath = path.Join(certsDir, path.Base(path.Dir(at.path)), hostsFile)
	}
	return nodefs.NewStack().With(map[string]*nodefs.Layer{nodePath: w.Layer(at.path), config: hostsRoot()})
}

// mountParts puts a loose file, or those of a folder, where a distribution reads them.
func mountParts(w *snapshot.Snapshot, at place, distribution string) *nodefs.Stack {
	files := []string{at.path}
	if !at.isFile {
		files = nil
		entries, _ := w.ReadDir(at.path) // Finding the place has listed it.
		for _, entry := range entries {
			if !entry.IsDir() && !isOwnFile(entry.Name()) && !recognize.IsOpaque(entry.Name()) {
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
