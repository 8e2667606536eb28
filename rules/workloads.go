package rules

import "ctrdlint/lint"

// workloadRules judge what a started daemon does with pods and pulls.
var workloadRules = []*lint.Rule{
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
}
