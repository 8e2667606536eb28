package profile

import (
	"slices"
	"strings"
)

// PluginPrefix starts the full name of every built-in plugin.
const PluginPrefix = "io.containerd."

// pluginGroup lists plugins, without PluginPrefix, that some releases share.
type pluginGroup struct {
	releases Range
	names    []string
}

// unconfigured are the plugins that have no keys, and so no table in a dump.
var unconfigured = []pluginGroup{
	{"1.6+", []string{
		"content.v1.content", "differ.v1.walking", "event.v1.exchange",
		"grpc.v1.containers", "grpc.v1.content", "grpc.v1.diff", "grpc.v1.events", "grpc.v1.healthcheck",
		"grpc.v1.images",
		"grpc.v1.introspection", "grpc.v1.leases", "grpc.v1.namespaces", "grpc.v1.snapshots", "grpc.v1.tasks",
		"grpc.v1.version",
		"service.v1.containers-service", "service.v1.content-service", "service.v1.images-service",
		"service.v1.introspection-service", "service.v1.namespaces-service", "service.v1.snapshots-service",
	}},
	{"1.6", []string{"service.v1.leases-service"}},
	{"1.6.25-1.6, 1.7.9+", []string{"warning.v1.deprecations"}},
	{"1.7", []string{"runtime.v2.shim", "sandbox.controller.v1.local"}},
	{"1.7+", []string{
		"grpc.v1.sandbox-controllers", "grpc.v1.sandboxes", "grpc.v1.streaming", "grpc.v1.transfer",
		"lease.v1.manager", "sandbox.store.v1.local", "streaming.v1.manager",
	}},
	{"2.0+", []string{"podsandbox.controller.v1.podsandbox", "sandbox.controller.v1.shim", "ttrpc.v1.otelttrpc"}},
	{"2.2+", []string{"grpc.v1.mounts", "mount-manager.v1.bolt"}},
	{"2.3+", []string{"http.v1.pprof", "metrics.v1.grpc-otel"}},
	{"2.4+", []string{"internal.v1.tracing", "tracing.processor.v1.otlp"}},
}

// vital are the plugins without which CRI does not come up, whatever else is configured.
// They were found by starting the newest release of each line with one plugin disabled at a time.
var vital = []pluginGroup{
	{"1.6+", []string{
		"event.v1.exchange", "gc.v1.scheduler", "grpc.v1.cri", "metadata.v1.bolt", "runtime.v2.task",
		"service.v1.containers-service", "service.v1.content-service", "service.v1.diff-service",
		"service.v1.images-service",
		"service.v1.introspection-service", "service.v1.leases-service", "service.v1.namespaces-service",
		"service.v1.snapshots-service", "service.v1.tasks-service", "warning.v1.deprecations",
		"lease.v1.manager", "sandbox.store.v1.local", "runtime.v1.linux", "runtime.v2.shim",
		"sandbox.controller.v1.local",
		"cri.v1.images", "cri.v1.runtime", "podsandbox.controller.v1.podsandbox", "sandbox.controller.v1.shim",
		"shim.v1.manager",
		"mount-manager.v1.bolt", "server.v1.grpc",
	}},
	{"2.1+", []string{"transfer.v1.local"}},
	{"2.1-2.2", []string{"image-verifier.v1.bindir"}},
}

func (p *Profile) listed(groups []pluginGroup, plugin string) bool {
	name, builtIn := strings.CutPrefix(plugin, PluginPrefix)
	return builtIn && slices.ContainsFunc(groups, func(group pluginGroup) bool {
		return slices.Contains(group.names, name) && group.releases.Contains(p.Version)
	})
}

// HasPlugin reports whether the release has a built-in plugin of this full name.
func (p *Profile) HasPlugin(plugin string) bool {
	return p.Plugins.Member(plugin) != nil || p.listed(unconfigured, plugin) || slices.Contains(p.added, plugin)
}

// CRINeeds reports whether Kubernetes cannot use the node without this plugin.
func (p *Profile) CRINeeds(plugin string) bool { return p.HasPlugin(plugin) && p.listed(vital, plugin) }

// PluginNames returns the full name of every built-in plugin, those with keys first.
func (p *Profile) PluginNames() []string { return slices.Clone(p.pluginNames) }

func (p *Profile) listPlugins() []string {
	var names []string
	for _, plugin := range p.Plugins.Members {
		names = append(names, plugin.Name)
	}
	for _, group := range unconfigured {
		if group.releases.Contains(p.Version) {
			for _, name := range group.names {
				names = append(names, PluginPrefix+name)
			}
		}
	}
	return names
}

// proxyTypes are the types of proxy plugin, each with the plugin type for which it is short.
var proxyTypes = []struct {
	releases    Range
	short, full string
}{
	{"1.6+", "snapshot", "io.containerd.snapshotter.v1"},
	{"1.6+", "content", "io.containerd.content.v1"},
	{"1.7.4+", "diff", "io.containerd.differ.v1"},
	{"2.0+", "sandbox", "io.containerd.sandbox.controller.v1"},
}

// ProxyType returns the plugin type that a proxy plugin's `type` stands for, or "" if the release knows none.
func (p *Profile) ProxyType(written string) string {
	for _, each := range proxyTypes {
		if (written == each.short || written == each.full) && each.releases.Contains(p.Version) {
			return each.full
		}
	}
	return ""
}

// ProxyTypes returns the short names of the release's proxy plugin types.
func (p *Profile) ProxyTypes() []string {
	var names []string
	for _, each := range proxyTypes {
		if each.releases.Contains(p.Version) {
			names = append(names, each.short)
		}
	}
	return names
}
