package profile

import (
	"slices"
	"strings"

	"ctrdlint/internal/syntax/tomldoc"
)

// Deprecation is a key that containerd has dropped, or means to.
type Deprecation struct {
	// Key is the key's newest name, with "/" between its parts, "*" for any entry, and no PluginPrefix.
	Key string
	// ID is containerd's own name for the warning, after "io.containerd.deprecation/".
	ID string
	// Deprecated are the releases that still read the key, Removed those that do not.
	Deprecated, Removed Range
	Instead             string
	// Harmless is a value, besides the zero one, with which the node behaves as it does without the key.
	Harmless any
}

const (
	runtimeTable  = "plugins/cri.v1.runtime/"
	runtimeEntry  = runtimeTable + "containerd/runtimes/*/"
	registryTable = "plugins/cri.v1.images/registry/"
)

// Deprecations are in the order in which they are matched.
var Deprecations = []Deprecation{
	{
		Key: registryTable + "configs/*/tls", ID: "cri-registry-configs",
		Deprecated: "1.6.25-1.6, 1.7.9-1.7", Removed: "2.0+",
		Instead: "set ca, client or skip_verify in the registry's hosts.toml",
	},
	{
		Key: registryTable + "mirrors", ID: "cri-registry-mirrors", Deprecated: "1.6.25-1.6, 1.7.9+",
		Instead: "use config_path and hosts.toml files",
	},
	{
		Key: registryTable + "configs", ID: "cri-registry-configs", Deprecated: "1.6.25-1.6, 1.7.9+",
		Instead: "use image pull secrets or a kubelet credential provider",
	},
	{
		Key: registryTable + "auths", ID: "cri-registry-auths", Deprecated: "1.6.25-1.6, 1.7.9+",
		Instead: "use image pull secrets or a kubelet credential provider",
	},
	{
		Key: runtimeTable + "systemd_cgroup", ID: "cri-systemd-cgroup-v1",
		Deprecated: "1.6.27-1.6, 1.7.11-1.7", Removed: "2.0+",
		Instead: "set SystemdCgroup in each runtime's options",
	},
	{Key: runtimeTable + "disable_cgroup", Removed: "2.0+", Instead: "there is no equivalent"},
	{Key: runtimeTable + "containerd/no_pivot", Removed: "2.0+", Instead: "set NoPivotRoot in each runtime's options"},
	{
		Key: runtimeTable + "containerd/default_runtime", ID: "cri-default-runtime",
		Deprecated: "1.6.27-1.6, 1.7.11-1.7", Removed: "2.0+",
		Instead: "put it under runtimes, and name it in default_runtime_name",
	},
	{
		Key: runtimeTable + "containerd/untrusted_workload_runtime", ID: "cri-untrusted-workload-runtime",
		Deprecated: "1.6.27-1.6, 1.7.11-1.7", Removed: "2.0+",
		Instead: "call the table runtimes.untrusted",
	},
	{
		Key: runtimeEntry + "runtime_engine", ID: "cri-runtime-engine",
		Deprecated: "1.6.27-1.6, 1.7.11-1.7", Removed: "2.0+",
		Instead: "set BinaryName in the runtime's options",
	},
	{
		Key: runtimeEntry + "runtime_root", ID: "cri-runtime-root",
		Deprecated: "1.6.27-1.6, 1.7.11-1.7", Removed: "2.0+",
		Instead: "set Root in the runtime's options",
	},
	{
		Key: runtimeEntry + "options/CriuPath", ID: "cri-criu-path",
		Deprecated: "1.6.27-1.6, 1.7.11-1.7", Removed: "2.0+",
		Instead: "put criu on the daemon's PATH",
	},
	{
		Key: runtimeEntry + "options/TaskApiAddress", ID: "runc-options-task-api-address", Deprecated: "2.3.1+",
		Instead: "leave it out",
	},
	{
		Key: runtimeEntry + "options/TaskApiVersion", ID: "runc-options-task-api-version", Deprecated: "2.3.1+",
		Instead: "leave it out",
	},
	{
		Key: runtimeTable + "cni/bin_dir", ID: "cri-cni-bin-dir", Deprecated: "2.1-2.3", Removed: "2.4+",
		Instead: "list the directory in bin_dirs", Harmless: "/opt/cni/bin",
	},
	{
		Key: runtimeTable + "enable_cdi", ID: "enable-cdi", Deprecated: "2.3", Removed: "2.4+",
		Instead: "CDI is always on from 2.4", Harmless: true,
	},
	{
		Key: "plugins/runtime.v1.linux", ID: "runtime-v1", Deprecated: "1.6.26-1.6, 1.7.11-1.7", Removed: "2.0+",
		Instead: "use the io.containerd.runc.v2 runtime and its options",
	},
	{
		Key: "plugins/snapshotter.v1.aufs", ID: "aufs-snapshotter",
		Deprecated: "1.6.26-1.6, 1.7.11-1.7", Removed: "2.0+",
		Instead: "use overlayfs",
	},
	{
		Key: "plugins/tracing.processor.v1.otlp", ID: "tracing-processor-config",
		Deprecated: "1.6.32-1.6, 1.7.16-2.3", Removed: "2.4+",
		Instead: "set the OTEL_EXPORTER_OTLP_* environment variables",
	},
	{
		Key: "plugins/internal.v1.tracing", ID: "tracing-service-config",
		Deprecated: "1.6.32-1.6, 1.7.16-2.3", Removed: "2.4+",
		Instead: "set OTEL_SERVICE_NAME and OTEL_TRACES_SAMPLER in the environment",
	},
	{
		Key: "plugin_dir", ID: "go-plugin-library", Deprecated: "1.6.25-1.6, 1.7.9-2.0", Removed: "2.1+",
		Instead: "run the plugin as a proxy plugin",
	},
	{Key: "subreaper", Removed: "1.6+", Instead: "delete the line", Harmless: true},
	{Key: "no_subreaper", Removed: "1.6+", Instead: "delete the line", Harmless: true},
}

// DeprecationOf returns the deprecation that covers a key, given by its newest name, and how many parts it names.
func DeprecationOf(key tomldoc.Key) (*Deprecation, int) {
	for i := range Deprecations {
		pattern := Deprecations[i].Key
		length := strings.Count(pattern, "/") + 1
		if len(key) < length || !strings.HasSuffix(pattern, strings.TrimPrefix(key[length-1], PluginPrefix)) {
			continue
		}
		if slices.EqualFunc(strings.Split(pattern, "/"), key[:length], func(want, name string) bool {
			return want == "*" || want == strings.TrimPrefix(name, PluginPrefix)
		}) {
			return &Deprecations[i], length
		}
	}
	return nil, 0
}

// Name returns the key in the short form that messages use.
func (d Deprecation) Name() string {
	name := d.Key
	for _, table := range []string{runtimeTable, "plugins/cri.v1.images/", "containerd/", "plugins/"} {
		name = strings.TrimPrefix(name, table)
	}
	return strings.ReplaceAll(name, "/", ".")
}
