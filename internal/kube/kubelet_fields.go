package kube

import (
	"strings"
	"sync"

	"ctrdlint/internal/syntax/yamldoc"
)

// shape is a field's type, and that of its items if it is checked.
type shape struct{ outer, inner yamldoc.Type }

// kubeletFields holds the top-level fields that KubeletConfiguration has in any minor from 1.31 to 1.38.
var kubeletFields = sync.OnceValue(func() map[string]shape {
	fields := map[string]shape{}
	add := func(outer, inner yamldoc.Type, names string) {
		for name := range strings.FieldsSeq(names) {
			fields[name] = shape{outer, inner}
		}
	}
	add(yamldoc.String, "", `address apiVersion cgroupDriver cgroupRoot clientCertificateKeyAlgorithm clusterDomain
		configMapAndSecretChangeDetectionStrategy containerLogMaxSize containerLogMonitorInterval
		containerRuntimeEndpoint contentType cpuCFSQuotaPeriod cpuManagerPolicy
		cpuManagerReconcilePeriod evictionPressureTransitionPeriod fileCheckFrequency hairpinMode
		healthzBindAddress httpCheckFrequency imageMaximumGCAge imageMinimumGCAge
		imagePullCredentialsVerificationPolicy imageServiceEndpoint kind kubeReservedCgroup
		kubeletCgroups memoryManagerPolicy memoryReservationPolicy nodeStatusReportFrequency
		nodeStatusUpdateFrequency podCIDR podLogsDir providerID reservedSystemCPUs resolvConf
		runtimeRequestTimeout serverCertificateKeyAlgorithm showHiddenMetricsForVersion
		shutdownGracePeriod shutdownGracePeriodCriticalPods staticPodPath staticPodURL
		streamingConnectionIdleTimeout syncFrequency systemCgroups systemReservedCgroup
		tlsCertFile tlsMinVersion tlsPrivateKeyFile topologyManagerPolicy topologyManagerScope
		volumePluginDir volumeStatsAggPeriod`)
	add(yamldoc.Number, "", `containerLogMaxFiles containerLogMaxWorkers eventBurst eventRecordQPS
		evictionMaxPodGracePeriod healthzPort imageGCHighThresholdPercent
		imageGCLowThresholdPercent iptablesDropBit iptablesMasqueradeBit kubeAPIBurst kubeAPIQPS
		maxOpenFiles maxParallelImagePulls maxPods memoryThrottlingFactor nodeLeaseDurationSeconds
		nodeStatusMaxImages oomScoreAdj podPidsLimit podsPerCore port readOnlyPort registryBurst
		registryPullQPS`)
	add(yamldoc.Boolean, "", `cgroupsPerQOS cpuCFSQuota enableContentionProfiling enableControllerAttachDetach
		enableDebugFlagsHandler enableDebuggingHandlers enableProfilingHandler enableServer
		enableSystemLogHandler enableSystemLogQuery failCgroupV1 failSwapOn
		kernelMemcgNotification localStorageCapacityIsolation makeIPTablesUtilChains
		mergeDefaultEvictionSettings protectKernelDefaults registerNode rotateCertificates runOnce
		seccompDefault serializeImagePulls serverTLSBootstrap singleProcessOOMKill`)
	add(yamldoc.List, yamldoc.String, `allowedUnsafeSysctls clusterDNS enforceNodeAllocatable
		preloadedImagesVerificationAllowlist tlsCipherSuites`)
	add(yamldoc.List, "", `registerWithTaints reservedMemory shutdownGracePeriodByPodPriority tlsCurvePreferences`)
	add(yamldoc.Map, yamldoc.String, `cpuManagerPolicyOptions defaultPodSysctls evictionHard evictionMinimumReclaim
		evictionSoft evictionSoftGracePeriod kubeReserved qosReserved systemReserved
		topologyManagerPolicyOptions`)
	add(yamldoc.Map, yamldoc.Boolean, `featureGates`)
	add(yamldoc.Map, "", `authentication authorization crashLoopBackOff logging memorySwap staticPodURLHeader
		tracing userNamespaces`)
	return fields
})
