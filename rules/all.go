// Package rules holds ctrdlint's checks, one to a file.
//
// A rule reads the record of writes of the simulation and the model of the start, and describes what it
// finds there. It writes nothing that another rule reads, so any of them can run alone.
package rules

import (
	"slices"

	"ctrdlint/lint"
)

// All returns every rule, grouped by topic. Their order makes no difference.
func All() []*lint.Rule { return slices.Concat(configRules, workloadRules) }

// configRules judge how the files load, and how the daemon starts.
var configRules = []*lint.Rule{
	// The files cannot be loaded.
	invalidTOML,
	templateNotChecked,
	importMissing,
	wrongType,
	pluginName,

	// Written values are lost.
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

	// The start of the daemon.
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
