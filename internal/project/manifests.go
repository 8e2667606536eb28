package project

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"ctrdlint/merge/source"
)

// manifestsInFolder is what the name of a directory stands for.
const manifestsInFolder = "**/*.{yaml,yml,json}"

func (l *loader) addManifests(t *Target, nodes ...*nodeSettings) error {
	seen := map[*source.File]bool{}
	add := func(pattern, dir, top string) error {
		files, err := l.globManifests(pattern, dir, top)
		for _, file := range files {
			if !seen[file] {
				seen[file], t.Manifests = true, append(t.Manifests, file)
			}
		}
		return err
	}
	for _, node := range nodes {
		for _, pattern := range node.Manifests {
			if err := add(pattern, t.settings.dir, t.settings.top); err != nil {
				return errorAt(node.at("manifests"), "manifests: %w", err)
			}
		}
	}
	for _, pattern := range l.options.Manifests {
		if err := add(pattern, l.ws.dir, "/"); err != nil {
			return fmt.Errorf("--manifests: %w", err)
		}
	}
	return nil
}

// globManifests reads the files that a glob matches from dir, without leaving top.
func (l *loader) globManifests(pattern, dir, top string) ([]*source.File, error) {
	id := dir + "\x00" + pattern
	if files, ok := l.globs[id]; ok {
		return files, nil
	}
	if isStream(pattern) && top == "/" {
		file, err := l.ws.readStream(pattern)
		if err == nil && len(file.Data) == 0 {
			err = errors.New(file.Name + " is empty")
		}
		l.globs[id] = []*source.File{file}
		return l.globs[id], err
	}
	paths, err := l.ws.glob(pattern, dir, top)
	if len(paths) == 0 && l.ws.snapshot != nil { // Manifests may be newer than a snapshot, or rendered.
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("no file matches %q", pattern)
	}
	for _, file := range paths {
		if l.manifests[file] == nil {
			if l.manifests[file], err = l.ws.read(file, maxInputSize); err != nil {
				return nil, err
			}
		}
		l.globs[id] = append(l.globs[id], l.manifests[file])
	}
	return l.globs[id], nil
}

// glob returns the files that a pattern matches, sorted, with their links resolved.
func (w *Workspace) glob(pattern, dir, top string) ([]string, error) {
	locate := func(name string) (string, bool, error) {
		file, mode, err := w.locateIn(top, absolute(dir, name))
		return file, mode.IsDir(), err
	}
	rest := manifestsInFolder
	base, isDir, err := locate(pattern)
	if err == nil && !isDir {
		return []string{base}, nil
	}
	if err != nil {
		base, rest = doublestar.SplitPattern(pattern)
		if base, isDir, err = locate(base); errors.Is(err, fs.ErrNotExist) || err == nil && !isDir {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
	}
	names, err := doublestar.Glob(newStack(w, diskEntry(base)), rest, doublestar.WithNoFollow(), doublestar.WithFailOnIOErrors())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	slices.Sort(names)
	var files []string
	for _, name := range names {
		file, isDir, err := locate(path.Join(base, name))
		if err != nil {
			return nil, err
		}
		if !isDir {
			files = append(files, file)
		}
	}
	return files, nil
}
