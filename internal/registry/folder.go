package registry

import (
	"path"
	"strings"

	"ctrdlint/merge/source"
)

// DefaultFolder serves the registries that have no folder of their own.
const DefaultFolder = "_default"

// Root is a directory with a folder for each registry, such as /etc/containerd/certs.d.
type Root struct {
	Path    string
	Folders []*Folder
	// Files are the names of the files that lie in the root itself.
	Files []string
}

// Folder is the folder of one registry.
type Folder struct {
	Path string
	// Names are its entries.
	Names []string
	// Hosts is nil if the folder has no hosts.toml, or an empty one.
	Hosts *HostsFile
}

// Name returns the last part of the folder's path.
func (f *Folder) Name() string { return path.Base(f.Path) }

// UsesHosts reports whether pulls go by the folder's hosts.toml. Otherwise they use its *.crt and *.cert files.
func (f *Folder) UsesHosts() bool { return f.Hosts != nil && f.Hosts.Invalid == nil }

// Root reads a directory of registries, whether or not config_path names it.
func (p *Puller) Root(dir string) Root {
	root := Root{Path: path.Join("/", dir)}
	for _, name := range p.namesIn(root.Path) {
		if below := path.Join(root.Path, name); p.files.Tree.IsDir(below) {
			root.Folders = append(root.Folders, p.folder(below))
		} else {
			root.Files = append(root.Files, name)
		}
	}
	return root
}

func (p *Puller) folder(dir string) *Folder {
	if p.folders[dir] != nil {
		return p.folders[dir]
	}
	folder := &Folder{Path: dir, Names: p.namesIn(dir)}
	if file := p.files.Read(path.Join(dir, "hosts.toml")); file != nil && len(file.Data) > 0 {
		var err error
		folder.Hosts, err = ParseHosts(file, p.settings.Result.Release)
		if p.files.Err == nil {
			p.files.Err = err
		}
	}
	p.folders[dir] = folder
	return folder
}

// namesIn lists a directory, less the hidden entries that version control and mounted volumes leave.
func (p *Puller) namesIn(dir string) []string {
	var names []string
	for _, entry := range p.files.List(dir) {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names
}

// top returns the first line of a node file. It shows no content, as the file may be a key.
func (p *Puller) top(nodePath string) source.Span { return p.files.Node.Source(nodePath, nil).Line(1) }
