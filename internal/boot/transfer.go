package boot

import (
	"cmp"
	"slices"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/merge"
)

// checkUnpackConfig covers the transfer plugin, which needs the snapshotter and differ of each entry.
func (r *Result) checkUnpackConfig() {
	entries := r.Config.Get(keys.Transfer, "unpack_config")
	if entries == nil {
		return
	}
	if entries.Span().IsZero() {
		r.checkDefaultUnpackEntry(entries.Key())
		return
	}
	for _, entry := range entries.Members() {
		failure, failed := r.checkUnpackEntry(entry)
		if failed {
			failure.Span = cmp.Or(failure.Span, entry.Span())
			r.failPlugin(keys.Transfer, failure)
		}
	}
}

func (r *Result) checkDefaultUnpackEntry(key merge.Key) {
	// The default entry matters to CRI only if the transfer service does. If CRI itself uses overlayfs,
	// the check of its snapshotter says so.
	if !r.Config.Enabled() || !r.Loads(keys.CRI) || !r.Config.Profile.CRINeeds(keys.Transfer) ||
		r.Config.Snapshotter().Text() == "overlayfs" {
		return
	}
	missing := r.missingSnapshotter("overlayfs")
	if !missing.exists() {
		missing = r.missingDiffer("walking")
	}
	if missing.exists() {
		const needs = "with no unpack_config the transfer service needs overlayfs and the walking differ, and one "
		r.failPlugin(keys.Transfer, Failure{
			Kind: CorePlugin, Problem: needs + missing.why, Span: missing.cause, Lacks: key,
			Help: "write an unpack_config for the snapshotter and differ in use",
		})
	}
}

func (r *Result) checkUnpackEntry(entry *merge.Value) (Failure, bool) {
	platform, snapshotter, differ := entry.Get("platform"), entry.Get("snapshotter"), entry.Get("differ")
	parsed, valid := parsePlatform(platform.Text())
	if !valid {
		return about(CorePlugin, platform, badPlatform, platformHelp), true
	}
	if entry.Get("optional").Bool() {
		return Failure{}, false
	}
	missing := r.missingSnapshotter(snapshotter.Text())
	if missing.exists() {
		return missing.failure(CorePlugin, snapshotter), true
	}
	if differ.Text() != "" {
		missing = r.missingDiffer(differ.Text())
		return missing.failure(CorePlugin, differ), missing.exists()
	}
	return r.checkDefaultDiffer(platform, parsed)
}

// checkDefaultDiffer covers an entry that names no differ, and so needs one that serves its platform.
// The built-in differs serve the machine's own.
func (r *Result) checkDefaultDiffer(value *merge.Value, wanted platform) (Failure, bool) {
	const help = `name one, such as differ = "walking"`
	switch {
	case len(r.Config.Proxies("diff")) > 0:
		return Failure{}, false
	case wanted.system != "linux":
		return about(CorePlugin, value, "matches no differ", help), true
	case r.has(profile.MatchesDifferByPlatform) && !wanted.runsOnAMD64() && !r.isMachineFor(wanted):
		failure := about(CorePlugin, value, "matches no differ", help)
		failure.Help += "; the entry works as it is only on a machine of its own architecture"
		failure.DependsOnHost = true
		return failure, true
	default:
		return Failure{}, false
	}
}

// isMachineFor reports whether the node is an arm64 machine, and so suits an ARM platform. A whole tree shows
// that by its loader, and a config alone by having entries for ARM only. Any other node is taken for amd64.
func (r *Result) isMachineFor(wanted platform) bool {
	hasLoader := func(dir string) bool {
		return r.Tree().Exists(dir+"/ld-linux-aarch64.so.1") || r.Tree().Exists(dir+"/ld-musl-aarch64.so.1")
	}
	isForOther := func(entry *merge.Value) bool {
		parsed, _ := parsePlatform(entry.Get("platform").Text())
		return !parsed.isARM()
	}
	return wanted.isARM() && (hasLoader("/lib") || hasLoader("/usr/lib") ||
		!r.complete && !slices.ContainsFunc(r.Config.Get(keys.Transfer, "unpack_config").Members(), isForOther))
}
