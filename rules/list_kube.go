package rules

import "ctrdlint/lint"

var kubeRules = []*lint.Rule{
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
