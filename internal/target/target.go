package target

import (
	"cmp"
	"path"
	"slices"

	"ctrdlint/internal/host"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/sniff"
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

	files *nodefs.Stack
	// Scope is the settings that govern the target.
	Scope *Scope
}

// DiskPath returns the path, from the working directory, of the file that holds a node path or
// would hold it if it were created. It reports false for what is not on disk, such as standard input.
func (t *Target) DiskPath(nodePath string) (string, bool) {
	fsys, file, held := t.files.Holder(nodePath)
	ws, onDisk := fsys.(*host.Workspace)
	if !held || !onDisk {
		return "", false
	}
	return ws.NameOf(file), true
}

// Overlay returns a copy of the target whose files at some node paths have other contents,
// and the same names. A nil content removes the file.
func (t *Target) Overlay(contents map[string][]byte) *Target {
	copied := t.clone()
	copied.setFiles(t.files.Patched(contents))
	return copied
}

// On returns a copy of the target that is checked on other releases.
func (t *Target) On(releases ...release.Release) *Target {
	copied := t.clone()
	copied.Releases = releases
	return copied
}

// WithManifest returns a copy of the target that has one more manifest.
func (t *Target) WithManifest(manifest *source.File) *Target {
	copied := t.clone()
	copied.Manifests = append(slices.Clip(t.Manifests), manifest)
	return copied
}

func (t *Target) clone() *Target {
	copied := *t
	copied.Target = new(*t.Target)
	return &copied
}

// Forget frees what the target remembers of its files' lookups.
func (t *Target) Forget() { t.files.Forget() }

// mount returns the target's files at a place. Hosts files alone are no node, so nothing is required of them.
func (t *Target) mount(ws *host.Workspace, at place) (*nodefs.Stack, error) {
	if at.form == registryHosts {
		t.RequiredHandlers, t.Expected, t.Manifests = nil, nil, nil
	}
	return mountPlace(ws, at, t.RootFile(), t.Releases)
}

func (t *Target) setFiles(files *nodefs.Stack) {
	t.files, t.FS, t.Origin = files, files, files.NameOf
}

// RootFile returns the node path of the file that the daemon reads first.
func (t *Target) RootFile() string { return path.Clean(cmp.Or(t.Config, merge.DefaultConfig)) }

// configVersion returns the version that the root file states, or 0.
func (t *Target) configVersion() int {
	_, data, _ := nodefs.New(t.files).ReadFile(t.RootFile()) // The simulation reports a file that cannot be read.
	return sniff.Scan(data).Version
}
