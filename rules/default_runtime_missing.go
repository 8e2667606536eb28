package rules

import (
	"fmt"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
)

var defaultRuntimeMissing = &lint.Rule{
	ID:       "default-runtime-missing",
	Severity: lint.Error,
	Summary:  "default_runtime_name names no runtime",
	Explanation: "CRI does not start. On 1.x a written `runtimes` table replaces the built-in one, so declaring any other runtime " +
		"removes `runc`, which is still the default.",
	Avoid: "[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.kata]\nruntime_type = \"io.containerd.kata.v2\"",
	Prefer: "[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.kata]\nruntime_type = \"io.containerd.kata.v2\"\n\n" +
		"[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.runc]\nruntime_type = \"io.containerd.runc.v2\"",
	Releases: "all",
	Run: func(pass *lint.Pass) {
		settings := settingsOf(pass)
		if _, found := settings.Runtime(""); found && settings.DefaultName != "" || !usesCRI(pass) || tomldoc.HasPlaceholder(settings.DefaultName) {
			return
		}
		runtimes := settings.Get(keys.Runtime, "containerd", "runtimes")
		if explainedIn(pass).defaultRuntime {
			startupOf(pass).failed[keys.CRI], startupOf(pass).failed[keys.Runtime] = runtimes.Span(), runtimes.Span()
			return
		}
		finding := lint.Finding{
			Message: fmt.Sprintf("default_runtime_name is %q, and no runtime has that name", settings.DefaultName),
			Span:    settings.DefaultSpan, Subject: settings.DefaultName,
			Help: "add the runtime, or " + choices(settings.DefaultName, settings.Handlers()),
		}
		if settings.DefaultName == "runc" {
			finding.Message = "this runtimes table replaces the built-in one, and with it runc, the default runtime"
			finding.Span, finding.Related = runtimes.Span(), see(settings.DefaultSpan, "the default")
			finding.Help = `add runtimes.runc with runtime_type = "io.containerd.runc.v2"`
		}
		if len(settings.Runtimes) > 0 && settings.Runtimes[0].Table.Span() != finding.Span {
			finding.Related = append(finding.Related, see(settings.Runtimes[0].Table.Span(), "a runtime that is there")...)
		}
		failPlugin(pass, criPart(pass, keys.Runtime), finding)
	},
}
