package rules

import (
	"cmp"
	"slices"

	"ctrdlint/internal/keys"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

// allowForFoundHandler weakens a finding about a missing runtime that the distribution may add by itself.
func allowForFoundHandler(pass *lint.Pass, handler string, finding lint.Finding) lint.Finding {
	if distribution := pass.Target.Distribution; slices.Contains(distribution.FoundHandlers, handler) {
		finding.Unproven = true
		finding.Help = distribution.Name + " adds this runtime by itself, if it finds the binary on the host's PATH"
	}
	return finding
}

// reportOldNames reports lines that are lost because their names are not migrated. A distribution decides the
// config version itself, so its users get other advice.
func reportOldNames(pass *lint.Pass, finding lint.Finding, losses []loss) {
	distribution, first := pass.Target.Distribution, losses[0]
	switch {
	case distribution.Name == "" || first.Code != merge.ReasonNotMigrated:
	case first.Span.Origin().IsZero(): // The names are those of the base, and the user has only set the version.
		finding.Span, finding.Label, finding.Help = first.Cause, "", "delete this line"
		finding.Message = distribution.Name + " puts this version on its base of version 2, so containerd ignores " +
			"the base's CRI table"
		finding.Related = slices.DeleteFunc(finding.Related, func(each lint.Related) bool { return each.Span == first.Cause })
		if distribution.WhenNewerBase != "" {
			finding.Help += ": " + distribution.WhenNewerBase
		}
	default:
		name := keys.In(3, first.Key)
		finding.Help = "write it as " + name.Last() + " under [" + name[:len(name)-1].String() + "]: " +
			cmp.Or(distribution.WhyOneVersion, "the config of "+distribution.Name+" has version 3")
	}
	reportLosses(pass, finding, losses)
}
