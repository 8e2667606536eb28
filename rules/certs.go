package rules

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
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

type certsRoots []registry.Root

// certsOf returns the directories that config_path names, and the usual one, as far as the tree has them.
func certsOf(pass *lint.Pass) certsRoots {
	return lint.Shared(pass, func(pass *lint.Pass) certsRoots {
		if !usesCRI(pass) {
			return nil
		}
		puller := pullerOf(pass)
		usual := path.Join(path.Dir(cmp.Or(pass.Target.Config, merge.DefaultConfig)), "certs.d")
		var roots certsRoots
		var seen []string
		for _, dir := range append(strings.Split(puller.ConfigPath.Text(), ":"), usual) {
			resolved, mode, err := treeOf(pass).Resolve(dir)
			if dir != "" && err == nil && mode.IsDir() && !slices.Contains(seen, resolved) {
				seen, roots = append(seen, resolved), append(roots, puller.Root(dir))
			}
		}
		pass.Fail(puller.Err())
		return roots
	})
}

// foldersOf returns every registry's folder.
func foldersOf(pass *lint.Pass) []*registry.Folder {
	var folders []*registry.Folder
	for _, root := range certsOf(pass) {
		folders = append(folders, root.Folders...)
	}
	return folders
}

// atPull marks the findings that are faults of a route, where `pod` looks them up.
var atPull = lint.PodEffect{Step: lint.PullImage, Reach: lint.RegistryPods}

// reportPullFaults reports the faults of some kinds.
func reportPullFaults(pass *lint.Pass, faults []registry.Fault, kinds ...registry.FaultKind) {
	pass.Fail(pullerOf(pass).Err())
	for _, fault := range faults {
		finding := lint.Finding{
			Message: "pulls from this registry fail, because " + fault.Problem,
			Help:    fault.Help, Span: fault.Span, Subject: fault.Subject, Pod: atPull,
		}
		switch {
		case !slices.Contains(kinds, fault.Kind):
		case fault.Stops(pass.Target.Complete):
			reportPods(pass, atPull, finding)
		default:
			noteAbsent(pass, finding, fault.Absent, "pulls from this registry fail")
		}
	}
}

// orLocalPull offers local pull as a second remedy, unless that would bypass an image verifier.
func orLocalPull(pass *lint.Pass) string {
	if dir, _ := pullerOf(pass).Verifiers(); dir != nil {
		return ""
	}
	return ", or set use_local_image_pull = true"
}

// hostsFiles returns every hosts.toml, once.
func hostsFiles(pass *lint.Pass) []*registry.Folder {
	var folders []*registry.Folder
	seen := map[string]bool{}
	for _, folder := range foldersOf(pass) {
		if folder.Hosts != nil && !seen[folder.Hosts.Source.Path] {
			folders, seen[folder.Hosts.Source.Path] = append(folders, folder), true
		}
	}
	return folders
}

// topOf returns the first line of a node file, for a finding about the file as a whole. It
// shows no content, as the file may be a key.
func topOf(pass *lint.Pass, nodePath string) source.Span {
	return pass.Target.Source(nodePath, nil).Line(1)
}

// filesIn returns the first file of each folder that a pull would use.
func filesIn(pass *lint.Pass, root registry.Root) []source.Span {
	var spans []source.Span
	for _, folder := range root.Folders {
		if folder.Hosts != nil {
			spans = append(spans, folder.Hosts.Source.Line(1))
		} else if at := slices.IndexFunc(folder.Names, registry.IsCertificateName); at >= 0 {
			spans = append(spans, topOf(pass, path.Join(folder.Path, folder.Names[at])))
		}
	}
	return spans
}

// homeOfConfigPath returns the file in which config_path would take effect, or nil if the node has no file.
func homeOfConfigPath(pass *lint.Pass) *source.File {
	if len(pass.Result.Files) == 0 {
		return nil
	}
	home := pullerOf(pass).ConfigPath.Span().File
	if has(pass, profile.ReplacesPlugins) {
		home = pass.Result.Config.Get("plugins", keys.CRI).Span().File
	}
	return cmp.Or(home, pass.Result.Files[0].Source)
}

// whereConfigPathGoes names the table that holds config_path, and its file unless that is the main config file.
func whereConfigPathGoes(pass *lint.Pass) string {
	file := homeOfConfigPath(pass)
	where := whereToWrite(pass, merge.Key{"plugins", keys.Images, "registry", "config_path"}, file)
	if file != nil && file != pass.Result.Files[0].Source {
		where += " in " + file.Name
	}
	return where
}
