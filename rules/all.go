// Package rules holds ctrdlint's checks, one to a file.
package rules

import (
	"slices"

	"ctrdlint/lint"
)

// All returns every rule, in the order in which they run.
func All() []*lint.Rule { return slices.Clone(all) }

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

	// The kubelet and manifests.
	annotationNotForwarded,
	cgroupDriverMismatch,
	kubeadmPauseDiffers,
	kubeletAllowlistInvalid,
	kubeletCgroupV1,
	kubeletConfigInvalid,
	kubeletEndpoint,
	kubeletFileMissing,
	kubeletSettingIgnored,
	kubernetesReleasePair,
	manifestInvalid,
	runtimeClassConflict,
	runtimeClassHandlerInvalid,
	runtimeClassHandlerMissing,
	runtimeClassMissing,
	sysctlDuplicate,
	sysctlHostNamespace,
	sysctlNameInvalid,
	sysctlNodeLevel,
	sysctlNotAllowed,
	sysctlOnContainer,
	sysctlPodSecurity,
	sysctlRuntimeRefused,
	sysctlValueNotString,
	untrustedWorkload,
	userNamespaceConflict,
	userNamespaceUnsupported,
	windowsPodField,

	// What the settings ask of a node.
	requiredHandlerMissing,
	expectedValueDiffers,
	ownerOverride,
}
