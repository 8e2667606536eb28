package profile

// Defect is a known bug of some releases that a configuration can run into.
type Defect struct {
	ID       string
	Affected Range
	// Fixed names the first fixed release of each line; empty if there is none.
	Fixed, Summary, Link string
}

const upstream = "https://github.com/containerd/containerd/"

// The defects that rules refer to.
var (
	SandboxImageLookup = Defect{
		"sandbox-image-lookup", NeedsNormalSandboxImage, "2.3.4",
		"no pod starts if the sandbox image has a tag and a digest, a short name or no tag", upstream + "pull/13759",
	}
	SandboxControllerService = Defect{
		"sandbox-controller-service", "1.7, 2.0.0-2.0.8, 2.1.0-2.1.7, 2.2.0-2.2.3", "2.0.9, 2.1.8, 2.2.4, 2.3.0",
		"the gRPC sandbox controller service drops the netns, rootfs and annotations of a request and, from 1.7.2, " +
			"publishes bad event topics",
		upstream + "pull/13260",
	}
	SandboxImageAuth = Defect{
		"sandbox-image-auth", "2.0.0", "2.0.1",
		"with config_path set, registry.configs credentials are not used to pull the sandbox image",
		upstream + "commit/986088866",
	}
	IgnoredRanges = Defect{
		"ignored-ranges", "2.1.0-2.1.4", "2.1.5",
		"parallel layer fetch misses that a registry ignores range requests", upstream + "commit/ca3de4fe7",
	}
	RuntimeSnapshotterLabels = Defect{
		"runtime-snapshotter-labels", "2.2.0-2.2.1", "2.2.2",
		"an image that is already pulled is unpacked for a runtime's remote snapshotter without its layer labels " +
			"(earlier lines may be affected too)",
		upstream + "commit/a5f83d8c2",
	}
	DefaultPathWithMirrors = Defect{
		"mirrors-default-config-path", "2.2.0-2.2.1", "2.2.2",
		"registry.mirrors clashes with the default config_path, and CRI does not start", upstream + "commit/a20dead7c",
	}
)

// Defects returns every known defect.
func Defects() []Defect {
	return []Defect{
		SandboxImageLookup, SandboxControllerService, SandboxImageAuth, IgnoredRanges, RuntimeSnapshotterLabels,
		DefaultPathWithMirrors,
		{
			"erofs-differ", "2.3.0", "2.3.1",
			"with no unpack_config, on a kernel with erofs and without a recent mkfs.erofs, CRI does not start",
			upstream + "commit/ccc3bd7b9",
		},
		{
			"stream-keys-dropped", DropsStreamKeys, "2.0.1", "migration drops the streaming server's settings",
			upstream + "commit/be5eda069",
		},
		{
			"hosts-without-host-table", NeedsHostTable, "1.7.32", "a hosts.toml with no host table is dropped",
			upstream + "commit/24007441d",
		},
		{
			"config-path-list", PullsThroughTransfer, "",
			"transfer pull takes a config_path with colons for one directory",
			upstream + "blob/v2.3.4/internal/cri/server/images/image_pull.go",
		},
		{
			"stats-period-zero", "1.6+", "",
			"a stats_collect_period of zero makes the daemon panic", upstream + "tree/v2.3.4/internal/cri/server",
		},
	}
}

// Support is the life of a release line, from containerd's RELEASES.md.
type Support struct {
	Line       Range
	Start, End string
	Remark     string
}

// SupportOf returns the life of a release's line.
func SupportOf(release Release) Support {
	for _, line := range []Support{
		{"1.6", "2022-02-15", "2025-08-23", ""},
		{"1.7", "2023-03-10", "2026-09", "general support ended on 2026-03-10"},
		{"2.0", "2024-11-05", "2027-03", "general support ended on 2025-11-07"},
		{"2.1", "2025-05-07", "2026-07-03", ""},
		{"2.2", "2025-11-05", "2026-11-06", ""},
		{"2.3", "2026-04-30", "2028-04-30", "long-term support"},
		{"2.4", "2026-09-16", "2027-05-16", ""},
	} {
		if line.Line.Has(release) {
			return line
		}
	}
	return Support{}
}
