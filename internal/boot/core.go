package boot

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/merge"
)

const (
	metadataPlugin = "io.containerd.metadata.v1.bolt"
	contentPlugin  = "io.containerd.content.v1.content"
	diffService    = "io.containerd.service.v1.diff-service"

	enableHelp = "remove it from disabled_plugins"
)

func (r *Result) checkCRIEnabled() {
	// A spliced text or a file that cannot be read may hold anything, down to a line that disables CRI.
	list := r.value("disabled_plugins")
	unseen, mayHoldMore := r.Config.Result.MayHoldMore(list.Key())
	if mayHoldMore || list.HasPlaceholder() {
		r.undecided = append(r.undecided, cmp.Or(unseen, list.Span()))
	}
	span, disabled := r.Config.Disabled()
	if disabled {
		r.failed[keys.CRI] = span
		r.record(Failure{
			Kind: CRIDisabled, Effect: StopsCRI, Outcome: NoCRI, Plugin: keys.CRI, AnyValue: true,
			Span: span, Problem: "it is disabled", Help: enableHelp,
		})
	}
}

// checkCorePlugins covers the plugins on which CRI depends.
func (r *Result) checkCorePlugins() {
	r.checkDisabledCore()
	r.checkContentStore()
	policy := r.Config.Get(metadataPlugin, "content_sharing_policy")
	if !slices.Contains([]string{"", "shared", "isolated"}, policy.Text()) {
		r.failPlugin(metadataPlugin, about(CorePlugin, policy, "is not a valid policy", `write "shared" or "isolated"`))
	}
	for name, span := range cri.Items(r.Config.Get(diffService, "default")) {
		missing := r.missingDiffer(name)
		if missing.exists() {
			r.failPlugin(diffService, Failure{
				Kind: CorePlugin, Problem: fmt.Sprintf("the differ %q %s", name, missing.why), Help: missing.help,
				Span: cmp.Or(span, missing.cause), Subject: name, Lacks: missing.lacks,
			})
		}
	}
	for platform, span := range cri.Items(r.Config.Get(keys.Task, "platforms")) {
		_, valid := parsePlatform(platform)
		if !valid {
			r.failPlugin(keys.Task, Failure{
				Kind: CorePlugin, Problem: fmt.Sprintf("%q %s", platform, badPlatform), Help: platformHelp,
				Span: span, Subject: platform,
			})
		}
	}
	dir := r.Config.Get(keys.ShimManager, "socket_dir")
	if dir.Text() != "" && !path.IsAbs(dir.Text()) {
		r.failPlugin(keys.ShimManager, about(CorePlugin, dir, "is not an absolute path", "start it with /"))
	}
	r.checkUnpackConfig()
}

func (r *Result) checkDisabledCore() {
	if !r.Config.Enabled() || len(r.value("disabled_plugins").Strings()) == 0 {
		return
	}
	for _, plugin := range r.Config.Profile.PluginNames() {
		span, disabled := r.Config.Result.Disabled(plugin)
		if disabled && r.Config.Profile.CRINeeds(plugin) {
			r.failPlugin(plugin, Failure{
				Kind: CorePlugin, Problem: "it needs " + plugin + ", which is disabled", Help: enableHelp,
				Span: span, Subject: plugin,
			})
		}
	}
}

func (r *Result) checkContentStore() {
	span, disabled := r.Config.Result.Disabled(contentPlugin)
	proxies := r.Config.Proxies("content")
	stores := len(proxies)
	if !disabled {
		stores++
	}
	switch {
	case stores == 0:
		r.failPlugin(metadataPlugin, Failure{
			Kind: CorePlugin, Problem: "the only content store is disabled", Help: enableHelp,
			Span: span, Lacks: anyProxy(),
		})
	case stores > 1 && r.has(profile.RefusesSecondContentStore):
		help := fmt.Sprintf("add %q to disabled_plugins", contentPlugin)
		failure := about(CorePlugin, r.value("proxy_plugins", proxies[0], "type"), "makes a second content store", help)
		failure.Lacks = merge.Key{"disabled_plugins"}
		r.failPlugin(metadataPlugin, failure)
	case disabled && len(proxies) == 1:
		r.checkProxyAddress(metadataPlugin, CorePlugin, proxies[0])
	}
}

// checkProxyAddress fails a plugin that cannot do without a proxy plugin, if that cannot be dialled.
func (r *Result) checkProxyAddress(plugin string, kind Kind, proxy string) {
	address := r.value("proxy_plugins", proxy, "address")
	if address.Text() != "" && !path.IsAbs(address.Text()) && r.has(profile.RefusesRelativeProxy) {
		const problem = "is not an absolute path, so this release cannot connect to it"
		r.failPlugin(plugin, about(kind, address, problem, "write the socket's absolute path, with no scheme"))
	}
}
