package rules

import (
	"ctrdlint/internal/boot"
	"ctrdlint/lint"
)

var corePlugin = &lint.Rule{
	ID:       "core-plugin",
	Severity: lint.Error,
	Summary:  "A plugin on which CRI rests is disabled or fails",
	Explanation: "The daemon boots, and CRI does not. CRI needs the metadata store, one content store, the differs in the diff service's " +
		"list, the task plugins and, from 2.1, the transfer service with a sound `unpack_config`.",
	Avoid:    "[plugins.\"io.containerd.metadata.v1.bolt\"]\ncontent_sharing_policy = \"private\"",
	Prefer:   "[plugins.\"io.containerd.metadata.v1.bolt\"]\ncontent_sharing_policy = \"isolated\"",
	Releases: "all",
	Run:      reportsFailures(boot.CorePlugin),
}
