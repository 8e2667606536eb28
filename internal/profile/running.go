package profile

// How releases start.
const (
	// HasServerPlugins: the listeners are plugins, so a TCP listener that cannot be set up is only skipped.
	HasServerPlugins Range = "2.3+"
	// RefusesSecondContentStore: CRI needs exactly one content plugin.
	RefusesSecondContentStore Range = "2.0+"
	// PanicsOnImageStatsPeriod: a stats_collect_period of the images plugin that is not positive crashes the daemon.
	PanicsOnImageStatsPeriod Range = "1.6-2.2"
	// DefaultsEmptySnapshotter: an empty CRI snapshotter means overlayfs.
	DefaultsEmptySnapshotter Range = "1.6-1.7"
	// UnpacksErofsByDefault: with no unpack_config, transfer pull serves erofs as well as overlayfs.
	UnpacksErofsByDefault Range = "2.3+"
)

// How releases run pods.
const (
	// ShipsOldShims: the io.containerd.runtime.v1.linux and io.containerd.runc.v1 runtimes exist.
	ShipsOldShims Range = "1.6-1.7"
	// UsesExportedRoot: CRI takes the folder of a proxy snapshotter from its exports.
	UsesExportedRoot Range = "1.7.16+"
	// UsesSandboxers: a runtime's sandboxer must name a sandbox controller.
	UsesSandboxers Range = "2.0+"
	// DefaultsEmptySandboxImage: an empty sandbox image means the default one.
	DefaultsEmptySandboxImage Range = "2.0+"
	// PinsNormalForm: the sandbox image is safe from garbage collection however it is spelled.
	PinsNormalForm Range = "1.6.22-1.6, 1.7.3-1.7"
	// PinsAsWritten: it is safe only if it is written in its normal form.
	PinsAsWritten Range = "2.0+"
	// NeedsNormalSandboxImage: no pod starts unless the sandbox image is written in its normal form.
	NeedsNormalSandboxImage Range = "2.3.0-2.3.3"
)

// How releases pull.
const (
	// PullsThroughTransfer: CRI pulls through the transfer service, unless a setting rules that out.
	PullsThroughTransfer Range = "2.1+"
	// PullsWithRuntimeSnapshotter: an image is unpacked into the snapshotter of the pod's runtime.
	PullsWithRuntimeSnapshotter Range = "2.3+"
	// MigratesRuntimeSnapshotter: migration copies the snapshotter of a runtime into runtime_platforms.
	MigratesRuntimeSnapshotter Range = "2.3.8-2.3, 2.4.3+"
	// PullsWithPlatformSnapshotter: the same, for a snapshotter in runtime_platforms.
	PullsWithPlatformSnapshotter Range = "2.2+"
	// FetchesFromEveryHost: a host is asked for content even if it lacks the pull capability.
	FetchesFromEveryHost Range = "1.6-2.2, 2.3.0-2.3.7, 2.4.0-2.4.2"
	// TriesTLSFirst: an http:// host that has TLS keys, or is on the loopback address, is asked over https first.
	TriesTLSFirst Range = "1.7+"
	// HasInlineTLS: pulls use the tls tables of registry.configs.
	HasInlineTLS Range = "1.6-1.7"
	// ReadsDefaultHostDir: certs.d/_default serves the registries that have no folder.
	ReadsDefaultHostDir Range = "1.6.17+"
	// NeedsHostTable: a hosts.toml with no host table is dropped.
	NeedsHostTable Range = "1.6, 1.7.0-1.7.31"
	// NeedsHostHeaders: a mirror counts only if it has a header of its own.
	NeedsHostHeaders Range = "2.0+"
	// HasDialTimeout: hosts.toml has dial_timeout.
	HasDialTimeout Range = "2.0.7+"
	// HasReferrers: hosts.toml has the referrers capability.
	HasReferrers Range = "2.2+"
)

// What the kubelet can ask of a release.
const (
	// ReportsCgroupDriver: it answers the kubelet's RuntimeConfig call.
	ReportsCgroupDriver Range = "2.0+"
	// ReportsUserNamespaces: it tells the kubelet which handlers can make a user namespace.
	ReportsUserNamespaces Range = "2.0+"
	// AsksEveryShim: it asks shims other than runc's for their features too.
	AsksEveryShim Range = "2.2.7-2.2, 2.3.4+"
)

// How releases read CNI and CDI files, which follows from the libraries that they link.
const (
	// ReadsCNIPluginFiles: a CNI list may keep its plugins in a folder that is named after the network.
	ReadsCNIPluginFiles Range = "2.1+"
	// HasCDI: CRI can inject CDI devices. From 2.0 it does by default.
	HasCDI Range = "1.7+"
	// CDIMatchesAnyCase: the letter case of a spec's field does not matter.
	CDIMatchesAnyCase Range = "1.7-2.3"
	// KnowsCDI10 and KnowsCDI11: a spec may have cdiVersion 1.0.0, and 1.1.0.
	KnowsCDI10 Range = "2.0+"
	KnowsCDI11 Range = "2.2+"
)

// SupportedWith returns the releases that the containerd project lists for Kubernetes 1.minor, or "" for none.
func SupportedWith(minor int) Range {
	switch minor {
	case 29:
		return "1.6.27-1.6, 1.7.11-1.7"
	case 30:
		return "1.6.28-1.6, 1.7.13-1.7, 2.0, 2.1"
	case 31:
		return "1.6.34-1.6, 1.7.20-1.7, 2.0, 2.1"
	case 32:
		return "1.6.36-1.6, 1.7.24-1.7, 2.0.1-2.0, 2.1"
	case 33:
		return "1.6.36-1.6, 1.7.24-1.7, 2.0.4-2.0, 2.1"
	case 34:
		return "1.6.39-1.6, 1.7.28-1.7, 2.0.6-2.0, 2.1.3-2.1"
	case 35:
		return "1.7.28-1.7, 2.1.5-2.1, 2.2"
	case 36:
		return "2.2, 2.3"
	case 37:
		return "2.3, 2.4"
	default:
		return ""
	}
}
