package discover

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/snapshot"
)

// install adds a file or directory to entries. As with cp, a file goes inside a node path that is a directory.
func (l *loader) install(
	entries map[string]*nodefs.Layer,
	files *nodefs.Stack,
	nodePath, file string,
	mode fs.FileMode,
) error {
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
		return errors.New(
			"write FILE=NODE_PATH with an absolute node path, such as nvidia.toml=" + dropInDir + "/99-nvidia.toml",
		)
	}
	typed, nodePath := pair[:split], pair[split+1:]
	if !snapshot.IsStream(typed) {
		file, mode, err := l.ws.Locate(typed)
		if err == nil {
			return l.install(added, files, nodePath, file, mode)
		}
		if !l.ws.IsCommit() {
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
