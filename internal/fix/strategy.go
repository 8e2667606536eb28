package fix

import (
	"cmp"
	"slices"

	"ctrdlint/lint"
	"ctrdlint/merge"
)

// fixer plans the fix of one finding.
type fixer struct {
	*run
	*draft

	finding lint.Finding
	// treeIsRewritten says that the patch has the edits of a plan that rewrites the tree already.
	treeIsRewritten bool
	// choices is set by a strategy that declines, if the finding's help does not name them.
	choices string
}

// strategy plans a fix, and reports false if the finding has no one right answer of its kind.
// It need not look for side effects: the proof does.
type strategy func(*fixer) bool

type ruleStrategies struct {
	id string
	// ways have the same effect, and are tried in order.
	ways []strategy
}

// strategies lists the rules that have fixes, causes before their consequences.
func strategies() []ruleStrategies {
	rule := func(id string, ways ...strategy) ruleStrategies { return ruleStrategies{id, ways} }
	return []ruleStrategies{
		rule("invalid-toml", fixSyntax),
		rule("version-conflict", raiseVersions, lowerDropIns),
		rule("version-missing", moveVersion, stateVersion, raiseVersions),
		rule("plugin-name", renameListedPlugin, useFileNames, useGuessedKeys),
		rule("wrong-type", convertValue),
		rule("not-imported", anchorImports, addImports),
		rule("plugin-replaced", moveToWinner, copyToWinner),
		rule("entry-replaced", copyToWinner),
		rule("old-name", useFileNames),
		rule("new-name", useFileNames),
		rule("misplaced-key", useGuessedKeys),
		rule("unknown-plugin", useGuessedKeys),
		rule("unknown-key", useGuessedKeys),
		rule("runc-option", useGuessedKeys, convertValue),
		rule("two-spellings", keepOneSpelling),
		rule("migration-loss", addRuntimesTable, moveToResetter, useFileNames, useNewestNames, rewriteForRelease),
		rule("tcp-tls-lost", joinTCPSettings),
		rule("legacy-runtime-key", useRuntimeOptions),
		rule("removed-key", useRuntimeOptions, useFileNames, useCertsD),
		rule("default-runtime-missing", restoreRunc),
		rule("runtime-type-missing", supplyRuntimeType),
		rule("cgroup-driver-differs", followSystemdCgroup),
		rule("sandbox-image", normalizeSandboxImage),
		rule("unpack-config-missing", addUnpackEntries),
		rule("registry-conflict", useCertsD),
		rule("mirror-endpoint", trimEndpointSlash),
		rule("registry-auth-host", useContactedHost),
		rule("certs-d-unread", nameCertsDir),
		rule("config-path-list", nameCertsDir),
		rule("hosts-invalid", fixSyntax, addHostTable),
		rule("hosts-url", useDockerHubServer, overridePath),
		rule("hosts-file-path", anchorFilePath),
	}
}

func strategiesFor(id string) []strategy {
	for _, rule := range strategies() {
		if rule.id == id {
			return rule.ways
		}
	}
	return nil
}

// did ends a strategy: it reports whether there is any edit, and says what the edits do.
func (f *fixer) did(summary string) bool {
	f.summary = summary
	return len(f.steps)+len(f.texts) > 0
}

// decline ends a strategy that finds more than one answer.
func (f *fixer) decline(choices string) bool {
	f.choices = choices
	return false
}

// writes returns the assignments that the finding concerns, or else the one that it points at.
func (f *fixer) writes() []*merge.Write {
	file := f.files[f.finding.Span.File]
	if len(f.finding.Writes) > 0 || file == nil {
		return f.finding.Writes
	}
	at, _ := slices.BinarySearchFunc(file.Writes, f.finding.Span.Start, func(write *merge.Write, offset int) int {
		return cmp.Compare(write.Span.End-1, offset)
	})
	return file.Writes[at:min(at+1, len(file.Writes))]
}

// setEffective gives a key, named in any version, a value in the file where that counts.
func (f *fixer) setEffective(key merge.Key, data any) {
	if writes := f.Lookup(key).Writes(); len(writes) > 0 {
		f.set(writes[0].Span.File, writes[0].Key, data)
	} else {
		home := f.homeOf(key)
		f.set(home, f.spell(home, key), data)
	}
}
