package fix

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomledit"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
)

// rewrite translates the files that need it to a config version, which every release of the target must read.
func (m *mender) rewrite(version int, needs func(*merge.File) bool) bool {
	if version < 2 || slices.ContainsFunc(m.Target.Releases, func(rel release.Release) bool { return profile.Of(rel).ConfigVersion < version }) {
		return false
	}
	m.summary, m.rewritesTree, m.intent.revives = fmt.Sprintf("write every file for version %d", version), true, true
	if m.treeIsRewritten {
		return true
	}
	newTranslator(m.run, m.plan, m.Profile, version).rewrite(needs)
	return len(m.steps) > 0
}

// raiseVersions gives every file the highest version that one of them has.
func raiseVersions(m *mender) bool {
	return m.rewrite(m.highestVersion, func(file *merge.File) bool { return file.Version != m.highestVersion })
}

// lowerDropIns gives every drop-in the version of the root file.
func lowerDropIns(m *mender) bool {
	if m.root() == nil {
		return false
	}
	version := m.result().Files[0].Version
	return m.rewrite(version, func(file *merge.File) bool { return file.Version != version && file.Version != 0 })
}

// rewriteForRelease writes every file in the release's own version, so that nothing is migrated.
func rewriteForRelease(m *mender) bool {
	return m.rewrite(m.Profile.ConfigVersion, func(*merge.File) bool { return true })
}

// moveVersion takes a version line out from under a table header.
func moveVersion(m *mender) bool {
	if file := m.files[m.finding.Span.File]; file != nil {
		for _, write := range file.Writes {
			if _, isNumber := write.Data.(int64); isNumber && write.Key.Last() == "version" && write.Fate != merge.InEffect {
				m.move(write, file.Source, merge.Key{"version"})
			}
		}
	}
	m.intent.revives = true
	return m.did("move the version line above the first table")
}

// stateVersion adds the version that a file's names are from. Short names become full ones.
func stateVersion(m *mender) bool {
	file := m.files[m.finding.Span.File]
	if file == nil {
		return false
	}
	version := max(versionOfNames(file), 2)
	if m.has(profile.MigratesAfterMerging) && m.highestVersion > version {
		return false
	}
	m.intent.revives = true
	newTranslator(m.run, m.plan, m.Profile, min(version, m.Profile.ConfigVersion)).file(file, 0)
	return m.did(fmt.Sprintf("state version %d", min(version, m.Profile.ConfigVersion)))
}

// anchorImports makes the relative patterns absolute that the release starts at its working directory.
func anchorImports(m *mender) bool {
	if !m.has(profile.GlobsFromWorkingDir) {
		return false
	}
	for _, related := range m.finding.Related {
		file := m.files[related.Span.File]
		if file == nil {
			continue
		}
		for _, write := range file.Writes {
			items, _ := write.Data.([]any)
			if at := slices.Index(write.Items, related.Span); at >= 0 {
				if pattern, _ := items[at].(string); !path.IsAbs(pattern) && strings.Contains(pattern, "*") {
					m.setItem(write, at, path.Join(path.Dir(file.Path), pattern))
				}
			}
		}
	}
	m.intent.revives = true
	return m.did("make the pattern absolute")
}

// addImports imports conf.d in a root file that imports nothing. A file anywhere else may be meant to lie idle.
func addImports(m *mender) bool {
	stray := m.finding.Span.File.Path
	if m.root() == nil || len(m.result().Imports) > 0 || path.Ext(stray) != ".toml" ||
		path.Dir(stray) != path.Join("/", path.Dir(m.result().Files[0].Path), "conf.d") {
		return false
	}
	pattern := path.Dir(stray) + "/*.toml"
	m.intent.revives = true
	m.edit(m.root(), func(file *tomledit.File) { file.Append(merge.Key{"imports"}, pattern) })
	return m.did("import " + pattern)
}
