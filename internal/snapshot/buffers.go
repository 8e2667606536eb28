package snapshot

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"

	"ctrdlint/internal/nodefs"
	"ctrdlint/merge/source"
)

// memoryDir is the working directory of a snapshot that has no disk.
const memoryDir = "/repository"

// InMemory returns a repository that holds only some files, by their paths from its top.
func InMemory(files map[string][]byte) *Snapshot {
	buffers := map[string][]byte{path.Join(memoryDir, ".git/HEAD"): nil}
	for name, data := range files {
		buffers[path.Join(memoryDir, path.Join("/", name))] = data
	}
	return New(overlay(noMachine{nodefs.NewStack(nodefs.At("/dev/null", nodefs.Removed()))}, buffers), memoryDir)
}

// WithBuffers returns a new snapshot of the same machine in which some files, by absolute path, have other
// contents. A file need not exist on the machine.
func (w *Snapshot) WithBuffers(buffers map[string][]byte) *Snapshot {
	return New(overlay(w.machine, buffers), w.dir)
}

// buffered is a machine with some files laid over it.
type buffered struct {
	*nodefs.Stack
	machine Machine
	paths   []string
}

func overlay(machine Machine, buffers map[string][]byte) Machine {
	layers := map[string]*nodefs.Layer{}
	for file, data := range buffers {
		layers[file] = nodefs.Made(&source.File{Name: file, Data: data})
	}
	return buffered{nodefs.NewStack(nodefs.Stored(machine, "/")).With(layers), machine, slices.Sorted(maps.Keys(buffers))}
}

func (b buffered) Stream(typed string) ([]byte, error) { return b.machine.Stream(typed) }

func (b buffered) Submodule(dir string) (string, bool) { return b.machine.Submodule(dir) }

// Tracked adds the buffers that were never saved, of which git knows nothing.
func (b buffered) Tracked(dir string) ([]string, bool) {
	names, ok := b.machine.Tracked(dir)
	names = slices.Clip(names)
	for _, file := range b.paths {
		if inside, isBelow := nodefs.Below(dir, file); isBelow {
			if _, err := b.machine.Lstat(file[1:]); errors.Is(err, fs.ErrNotExist) {
				names = append(names, inside)
			}
		}
	}
	return names, ok
}

// noMachine has no files, no git and no streams.
type noMachine struct{ *nodefs.Stack }

func (noMachine) Tracked(string) ([]string, bool) { return nil, false }
func (noMachine) Stream(string) ([]byte, error)   { return nil, fs.ErrNotExist }
func (noMachine) Submodule(string) (string, bool) { return "", false }
