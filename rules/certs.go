package rules

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/registry"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

func pullerOf(pass *lint.Pass) *registry.Puller {
	return lint.Shared(pass, func(pass *lint.Pass) *registry.Puller {
		return registry.PullerOf(settingsOf(pass), pass.Target.Node, treeOf(pass))
	})
}

// certsRoot is a directory with a folder for each registry, whether or not anything reads it.
type certsRoot struct {
	path    string
	folders []hostFolder
	// loose are the files that lie in the root itself.
	loose []string
}

type hostFolder struct {
	path string
	// names are the folder's entries.
	names []string
	// hosts is nil if the folder has no hosts.toml.
	hosts *registry.HostsFile
}

func (f hostFolder) name() string { return path.Base(f.path) }

type certsRoots []certsRoot

// certsOf returns the directories that config_path names, and the usual one, as far as the tree has them.
func certsOf(pass *lint.Pass) certsRoots {
	return lint.Shared(pass, func(pass *lint.Pass) certsRoots {
		if !usesCRI(pass) {
			return nil
		}
		home := path.Dir(cmp.Or(pass.Target.Config, merge.DefaultConfig))
		var roots certsRoots
		var seen []string
		for _, dir := range append(strings.Split(pullerOf(pass).ConfigPath.Text(), ":"), path.Join(home, "certs.d")) {
			if resolved, mode, err := treeOf(pass).Resolve(dir); dir != "" && err == nil && mode.IsDir() && !slices.Contains(seen, resolved) {
				seen, roots = append(seen, resolved), append(roots, readCertsRoot(pass, path.Join("/", dir)))
			}
		}
		return roots
	})
}

func readCertsRoot(pass *lint.Pass, dir string) certsRoot {
	root := certsRoot{path: dir}
	for _, name := range namesIn(pass, dir) {
		folder := hostFolder{path: path.Join(dir, name)}
		if !treeOf(pass).IsDir(folder.path) {
			root.loose = append(root.loose, name)
			continue
		}
		var err error
		folder.names = namesIn(pass, folder.path)
		if folder.hosts, err = pullerOf(pass).HostsIn(folder.path); err != nil {
			pass.Fail(err)
		}
		root.folders = append(root.folders, folder)
	}
	return root
}

// namesIn lists a directory, less the hidden entries that version control and mounted volumes leave.
func namesIn(pass *lint.Pass, dir string) []string {
	var names []string
	entries, _ := treeOf(pass).ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names
}

// hostsFiles returns every hosts.toml, once.
func hostsFiles(pass *lint.Pass) []hostFolder {
	var folders []hostFolder
	seen := map[string]bool{}
	for _, root := range certsOf(pass) {
		for _, folder := range root.folders {
			if folder.hosts != nil && !seen[folder.hosts.Source.Path] {
				folders, seen[folder.hosts.Source.Path] = append(folders, folder), true
			}
		}
	}
	return folders
}

// topOf returns the first line of a node file, for a finding about the file as a whole. It
// shows no content, as the file may be a key.
func topOf(pass *lint.Pass, nodePath string) source.Span {
	return pass.Target.Source(nodePath, nil).Line(1)
}

// settingsIn returns the first file of each folder that a pull would use.
func (r certsRoot) settingsIn(pass *lint.Pass) []source.Span {
	var spans []source.Span
	for _, folder := range r.folders {
		if folder.hosts != nil {
			spans = append(spans, folder.hosts.Source.Line(1))
		} else if at := slices.IndexFunc(folder.names, isCertificateName); at >= 0 {
			spans = append(spans, topOf(pass, path.Join(folder.path, folder.names[at])))
		}
	}
	return spans
}

func isCertificateName(name string) bool {
	return path.Ext(name) == ".crt" || path.Ext(name) == ".cert"
}

// whereConfigPathGoes names the table that holds config_path in the root file's version.
func whereConfigPathGoes(pass *lint.Pass) string {
	var file *source.File
	if len(pass.Result.Files) > 0 {
		file = pass.Result.Files[0].Source
	}
	return whereToWrite(pass, merge.Key{"plugins", keys.Images, "registry", "config_path"}, file)
}
