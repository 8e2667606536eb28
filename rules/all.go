// Package rules holds ctrdlint's checks, one to a file.
package rules

import (
	"slices"

	"ctrdlint/lint"
)

// All returns every rule, in the order in which they run.
func All() []*lint.Rule { return slices.Concat(all, kubeRules, projectRules) }

var all = []*lint.Rule{
	invalidTOML,
	templateNotChecked,
	importMissing,
	wrongType,
	pluginName,
	versionConflict,
	versionMissing,
	pluginReplaced,
	entryReplaced,
	zeroIgnored,
	oldName,
	newName,
	removedKey,
	migrationLoss,
	tcpTLSLost,
	twoSpellings,
	misplacedKey,
	unknownKey,
	unknownPlugin,
	pluginDisabled,
	notImported,
}
