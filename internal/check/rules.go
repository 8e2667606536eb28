package check

import (
	"ctrdlint/internal/assemble"
	"ctrdlint/internal/policy"
	"ctrdlint/lint"
)

// Rules returns the reference entries of the findings that the driver adds to those of Options.Rules.
// Those defined here need more than one simulation, so their Run does nothing.
func Rules() []*lint.Rule {
	return append(assemble.Rules(), invalidSuppression, unusedSuppression, NotChecked, OtherReleases, policy.Rule)
}

// NotChecked is the entry for what ctrdlint has seen and not understood.
var NotChecked = &lint.Rule{
	ID:       "not-checked",
	Severity: lint.Note,
	Summary:  "A file makes or edits containerd's config in a way that ctrdlint does not understand",
	Explanation: "Nothing is known about what that step does to the node, so a clean report does not cover it. " +
		"It is a warning when the file differs from the base of `--base`. " +
		"It stays until a target covers the file, or `exclude` in .ctrdlint.toml names it.",
	Avoid:    "python3 generate.py > /etc/containerd/config.toml",
	Prefer:   "python3 generate.py | ctrdlint check --stdin-filename generate.py -",
	Syntax:   "sh",
	Releases: "all",
	Run:      func(*lint.Pass) {},
}

// OtherReleases is the entry for what a guess at the release leaves out.
var OtherReleases = &lint.Rule{
	ID:       "other-releases",
	Severity: lint.Note,
	Summary:  "No release is named, and other series of containerd would find more",
	Explanation: "With no release in the flags, the settings or the repository, a node is judged " +
		"on the newest if its config comes from `containerd config default`, and else on the oldest series that its files suit. " +
		"Name the release that the node runs, or use `--containerd all` to judge every series.",
	Avoid:    "ctrdlint check",
	Prefer:   "ctrdlint check --containerd 2.3",
	Syntax:   "sh",
	Releases: "all",
	Run:      func(*lint.Pass) {},
}

var invalidSuppression = &lint.Rule{
	ID:       "invalid-suppression",
	Severity: lint.Warning,
	Summary:  "A suppression comment names no known rule, or gives no reason",
	Explanation: "Such a comment silences nothing. Write `# ctrdlint:ignore RULE REASON` " +
		"at the end of the finding's line or above it, " +
		"or `# ctrdlint:ignore-file RULE REASON` anywhere in the file.",
	Avoid:    "# ctrdlint:ignore unknown-key\nvendor_option = true",
	Prefer:   "# ctrdlint:ignore unknown-key our patched containerd reads it\nvendor_option = true",
	Releases: "all",
	Run:      func(*lint.Pass) {},
}

var unusedSuppression = &lint.Rule{
	ID:       "unused-suppression",
	Severity: lint.Warning,
	Summary:  "A comment, an ignore or a baseline entry matches no finding",
	Explanation: "Left in place, it would hide the mistake when it comes back. It is a note for a baseline entry, " +
		"and when flags or paths leave out some of the targets and releases that the settings describe.",
	Avoid:    "# ctrdlint:ignore unknown-key our patched containerd reads it\noom_score = -999",
	Prefer:   "oom_score = -999",
	Releases: "all",
	Run:      func(*lint.Pass) {},
}
