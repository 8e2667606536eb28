package check

import "ctrdlint/lint"

// Rules returns the reference entries of the findings that Check itself makes. They need
// the results of all targets and releases, so their Run does nothing.
func Rules() []*lint.Rule { return []*lint.Rule{invalidSuppression, unusedSuppression} }

var invalidSuppression = &lint.Rule{
	ID:       "invalid-suppression",
	Severity: lint.Warning,
	Summary:  "A suppression comment names no known rule, or gives no reason",
	Explanation: "Such a comment silences nothing. Write `# ctrdlint:ignore RULE REASON` at the end of the finding's line or above it, " +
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
