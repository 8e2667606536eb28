// Package rules holds ctrdlint's checks, one to a file.
package rules

import (
	"slices"

	"ctrdlint/lint"
)

// All returns every rule, in the order in which they run.
func All() []*lint.Rule { return slices.Concat(all, kubeRules, projectRules) }

var all = []*lint.Rule{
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

	// Pods.
	runtimeTypeMissing,
	runtimeTypeUnknown,
	binaryMissing,
	cgroupDriverDiffers,
	sandboxerUnknown,
	annotationPattern,
	sandboxImage,

	// Pulls.
	certsDUnread,
	configPathList,
	registryAuthHost,
	mirrorEndpoint,
	localPull,
	unpackConfigMissing,
	remoteSnapshotter,
	discardedLayers,
	hostsInvalid,
	hostsUnknownKey,
	hostsMisnamed,
	hostsURL,
	hostsFilePath,
	hostsTopLevelKey,

	deprecated,
	knownDefect,
}
