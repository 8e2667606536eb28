package boot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/suggest"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// absence is why a plugin that the config names is not there. The zero value means that it is,
// or that only the host can tell, as with the snapshotters that need a certain file system.
type absence struct {
	why, help string
	cause     source.Span
	// lacks is the key that would bring the plugin in.
	lacks merge.Key
}

func (a absence) exists() bool { return a.why != "" }

// failure blames the value that names the plugin.
func (a absence) failure(kind Kind, name *merge.Value) Failure {
	failure := about(kind, name, a.why, a.help)
	failure.Lacks = a.lacks
	return failure
}

// anyProxy is the key of a proxy plugin, whatever its name.
func anyProxy() merge.Key { return merge.Key{"proxy_plugins"} }

// missingPlugin takes a type in both of its spellings, such as "snapshot" and "snapshotter.v1".
func (r *Result) missingPlugin(proxyType, builtInType, name string) absence {
	prefix := profile.PluginPrefix + builtInType + "."
	span, disabled := r.Config.Result.Disabled(prefix + name)
	if disabled {
		return absence{why: "is disabled", help: enableHelp, cause: span}
	}
	var present []string
	for _, plugin := range r.Config.Profile.PluginNames() {
		short, found := strings.CutPrefix(plugin, prefix)
		if found {
			present = append(present, short)
		}
	}
	present = append(present, r.Config.Proxies(proxyType)...)
	if slices.Contains(present, name) {
		return absence{}
	}
	return absence{
		why: "is neither built in nor a proxy plugin", help: suggest.Choices(name, present),
		lacks: anyProxy().Child(name),
	}
}

func (r *Result) missingSnapshotter(name string) absence {
	table := r.value("plugins", keys.SnapshotterPrefix+name)
	if table == nil {
		return r.missingPlugin("snapshot", "snapshotter.v1", name)
	}
	needed := map[string][]string{"devmapper": {"pool_name", "base_image_size"}, "blockfile": {"scratch_file"}}
	for _, key := range needed[name] {
		if table.Get(key).Text() == "" {
			return absence{
				why:   "does not load without a " + key,
				help:  "set " + key + " in " + table.Key().String(),
				cause: table.Span(), lacks: table.Key().Child(key),
			}
		}
	}
	root := table.Get("root_path")
	if r.blocksDir(root, root.Text()) {
		return absence{why: "has a file for its root_path", help: "name a directory", cause: root.Span()}
	}
	return absence{}
}

func (r *Result) missingDiffer(name string) absence {
	missing := r.missingPlugin("diff", "differ.v1", name)
	if !missing.exists() && name == "erofs" && r.lacksProgram("mkfs.erofs") {
		return absence{why: "needs mkfs.erofs, which the node lacks", help: "install erofs-utils"}
	}
	return missing
}

// HasSnapshotter reports whether a snapshotter loads, as far as the files can tell.
func (r *Result) HasSnapshotter(name string) bool { return !r.missingSnapshotter(name).exists() }

// CheckSnapshotter describes why the snapshotter that a value names does not load, and reports whether that is so.
func (r *Result) CheckSnapshotter(name *merge.Value) (Failure, bool) {
	missing := r.missingSnapshotter(name.Text())
	failure := missing.failure(Snapshotter, name)
	failure.Span = cmp.Or(failure.Span, missing.cause)
	if failure.Span != missing.cause {
		failure.Related = see(missing.cause, "the cause")
	}
	return failure, missing.exists()
}

func (r *Result) checkRequiredPlugins() {
	simulated := r.Config.Result
	for name, span := range cri.Items(r.value("required_plugins")) {
		refused := slices.ContainsFunc(simulated.Faults, func(fault merge.Fault) bool {
			return fault.Kind == merge.FaultPluginName && fault.Span == span
		})
		plugin := name
		if simulated.Version == 1 {
			plugin = r.pluginOfShortName(name)
		}
		missing := r.whyNotLoaded(plugin)
		if missing.exists() && !refused {
			r.exit(Failure{
				Kind: RequiredPlugin, Problem: fmt.Sprintf("the required plugin %q %s", name, missing.why),
				Help: missing.help, Span: span, Subject: name, Related: see(missing.cause, "the cause"),
				Lacks: missing.lacks,
			})
		}
	}
}

func (r *Result) pluginOfShortName(name string) string {
	if strings.Contains(name, ".") {
		return ""
	}
	proxy := r.value("proxy_plugins", name)
	if proxy != nil {
		return r.pluginOfProxy(proxy)
	}
	for _, plugin := range r.Config.Profile.PluginNames() {
		if keys.ShortName(plugin) == name {
			return plugin
		}
	}
	return ""
}

func (r *Result) pluginOfProxy(proxy *merge.Value) string {
	return r.Config.Profile.ProxyType(proxy.Get("type").Text()) + "." + proxy.Name()
}

const requiredHelp = "fix the cause, or remove it from required_plugins"

func (r *Result) whyNotLoaded(plugin string) absence {
	span, disabled := r.Config.Result.Disabled(plugin)
	if disabled {
		return absence{why: "is disabled", help: requiredHelp, cause: span}
	}
	isBuiltIn := r.Config.Profile.HasPlugin(plugin)
	span, failed := r.failed[plugin]
	if failed && isBuiltIn {
		return absence{why: "does not load", help: requiredHelp, cause: span}
	}
	snapshotter, isSnapshotter := strings.CutPrefix(plugin, keys.SnapshotterPrefix)
	differ, isDiffer := strings.CutPrefix(plugin, profile.PluginPrefix+"differ.v1.")
	isProxy := slices.ContainsFunc(r.value("proxy_plugins").Members(), func(proxy *merge.Value) bool {
		return r.pluginOfProxy(proxy) == plugin
	})
	switch {
	case isSnapshotter:
		return r.missingSnapshotter(snapshotter)
	case isDiffer:
		return r.missingDiffer(differ)
	case isProxy:
		return absence{}
	case !isBuiltIn:
		return absence{why: "does not exist", help: "use the plugin's name for this release and config version"}
	default:
		return r.whySkipped(plugin)
	}
}

// whySkipped covers the built-in plugins that are enabled, and in whose own tables nothing is wrong.
func (r *Result) whySkipped(plugin string) absence {
	const otlp = "io.containerd.tracing.processor.v1.otlp"
	cause, noMetadata := r.failed[metadataPlugin]
	needsMetadata := strings.Contains(plugin, ".service.") || strings.Contains(plugin, ".grpc.") || plugin == keys.Task
	isListener := slices.Contains([]string{keys.Debug, keys.Metrics, keys.GRPCTCP}, plugin)
	switch {
	case noMetadata && needsMetadata:
		return absence{why: "needs the metadata store, which does not load", help: requiredHelp, cause: cause}
	case isListener && r.Config.Get(plugin, "address").Text() == "":
		return absence{
			why: "is skipped, because it has no address", help: requiredHelp,
			lacks: merge.Key{"plugins", plugin, "address"},
		}
	case strings.Contains(plugin, "tracing") && r.complete && r.Config.Get(otlp, "endpoint").Text() == "":
		return absence{why: "is skipped, unless the daemon's environment names a tracing endpoint", help: requiredHelp}
	default:
		return absence{}
	}
}
