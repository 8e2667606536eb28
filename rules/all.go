// Package rules holds ctrdlint's checks, one to a file.
package rules

import (
	"slices"

	"ctrdlint/lint"
)

// All returns every rule, in the order in which they run.
func All() []*lint.Rule { return slices.Concat(configRules, workloadRules) }

// configRules judge how the files load, and how the daemon starts.
var configRules = []*lint.Rule{
	// The files cannot be loaded.
	invalidTOML,
	templateNotChecked,
	importMissing,
	wrongType,
	pluginName,

	// Written values are lost. These come first, so that later rules can leave out what follows from a loss.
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
	runcOption,
	pluginDisabled,
	notImported,

	// The start of the daemon. The last three depend on which plugins the others found to fail.
	daemonSetting,
	criDisabled,
	corePlugin,
	defaultRuntimeMissing,
	legacyRuntimeKey,
	criSetting,
	baseSpec,
	registryConflict,
	snapshotterUnknown,
	streamTLS,
	listener,
	statsPeriod,
	requiredPlugin,

	// What upstream says of the release.
	deprecated,
	knownDefect,

	// What the settings ask of a node.
	requiredHandlerMissing,
	expectedValueDiffers,
	ownerOverride,
}
