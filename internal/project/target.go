package project

import (
	"cmp"
	"path"

	"ctrdlint/internal/nodefs"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// Target is a node to check, and the releases to check it on.
type Target struct {
	*lint.Target

	// Releases are oldest first.
	Releases []release.Release
	// Pinned says that the user named the releases; otherwise they are all that might run the node.
	Pinned bool
	// Pin is the text that names them, in the settings or the repository's own pin; zero for a flag.
	Pin source.Span
	// LoadedFiles and LoadedBytes are the most that a release has loaded in a check of the target.
	LoadedFiles, LoadedBytes int

	files    *stack
	settings *settings
}

// DiskPath returns the path, from the working directory, of the file that holds a node path or
// would hold it if it were created. It reports false for what is not on disk, such as standard input.
func (t *Target) DiskPath(nodePath string) (string, bool) {
	file, ok := t.files.diskPath(nodePath)
	if !ok {
		return "", false
	}
	return t.files.ws.name(file), true
}

// Overlay returns a copy of the target whose files at some node paths have other contents,
// and the same names. A nil content removes the file.
func (t *Target) Overlay(contents map[string][]byte) *Target {
	entries := make(map[string]*entry, len(contents))
	for nodePath, data := range contents {
		patched := &entry{kind: madeFile, data: data, label: t.files.origin(nodePath)}
		if file, ok := t.files.diskPath(nodePath); ok {
			patched.disk = file
		}
		if data == nil {
			patched.kind = removed
		}
		entries[nodePath] = patched
	}
	copied, node := *t, *t.Target
	copied.Target = &node
	copied.setFiles(t.files.with(entries))
	return &copied
}

// mount returns the target's files at a place. Hosts files alone are no node, so nothing is required of them.
func (t *Target) mount(ws *Workspace, at place) (*stack, error) {
	if at.form == registryHosts {
		t.RequiredHandlers, t.Expected, t.Manifests = nil, nil, nil
	}
	return ws.mount(at, t.rootFile(), t.Releases)
}

func (t *Target) setFiles(files *stack) {
	t.files, t.FS, t.Origin = files, files, files.origin
}

func (t *Target) rootFile() string { return path.Clean(cmp.Or(t.Config, merge.DefaultConfig)) }

// configVersion returns the version that the root file states, or 0.
func (t *Target) configVersion() int {
	_, data, _ := nodefs.New(t.files).ReadFile(t.rootFile()) // The simulation reports a file that cannot be read.
	return sniff(data).version
}
