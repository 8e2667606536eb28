// Package keys knows what a key is called in each config version.
package keys

import "strings"

// The plugins whose keys are read by name.
const (
	CRI         = "io.containerd.grpc.v1.cri"
	Runtime     = "io.containerd.cri.v1.runtime"
	Images      = "io.containerd.cri.v1.images"
	Transfer    = "io.containerd.transfer.v1.local"
	Task        = "io.containerd.runtime.v2.task"
	ShimManager = "io.containerd.shim.v1.manager"
	GRPC        = "io.containerd.server.v1.grpc"
	GRPCTCP     = "io.containerd.server.v1.grpc-tcp"
	TTRPC       = "io.containerd.server.v1.ttrpc"
	Debug       = "io.containerd.server.v1.debug"
	Metrics     = "io.containerd.server.v1.metrics"
	Prometheus  = "io.containerd.metrics.v1.grpc-prometheus"

	// SnapshotterPrefix and a snapshotter's name make its plugin's.
	SnapshotterPrefix = "io.containerd.snapshotter.v1."
)

// RenamedPlugins are the plugins that have another name from version 3 on.
var RenamedPlugins = []struct{ Old, New string }{
	{"io.containerd.monitor.v1.cgroups", "io.containerd.monitor.task.v1.cgroups"},
	{"io.containerd.internal.v1.restart", "io.containerd.monitor.container.v1.restart"},
}

// ShortName returns a plugin's name in a version 1 file.
func ShortName(plugin string) string { return plugin[strings.LastIndexByte(plugin, '.')+1:] }

// FullName returns the version 2 name that containerd 2 gives to a plugin of a version 1 file.
// It guesses wrong for short names that it does not know, such as nri.
func FullName(plugin string) string {
	if strings.Contains(plugin, ".") {
		return plugin
	}
	return "io.containerd." + pluginType(plugin) + "." + plugin
}

func pluginType(short string) string {
	switch short {
	case "aufs", "btrfs", "devmapper", "native", "overlayfs", "windows", "windows-lcow", "zfs":
		return "snapshotter.v1"
	case "opt", "restart", "tracing":
		return "internal.v1"
	case "bolt":
		return "metadata.v1"
	case "cgroups":
		return "monitor.v1"
	case "linux":
		return "runtime.v1"
	case "otlp":
		return "tracing.processor.v1"
	case "scheduler":
		return "gc.v1"
	case "task":
		return "runtime.v2"
	}
	if strings.HasSuffix(short, "-service") {
		return "service.v1"
	}
	return "grpc.v1"
}
