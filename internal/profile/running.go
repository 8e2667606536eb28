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
