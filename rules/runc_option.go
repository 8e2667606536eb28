package rules

import (
	"fmt"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/reason"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var runcOption = &lint.Rule{
	ID:       "runc-option",
	Severity: lint.Error,
	Summary:  "An option of the runc shim is unknown or has the wrong type",
	Explanation: "Options are decoded for each pod, so neither the dump nor the log shows a fault. An unknown one is dropped, and one of the " +
		"wrong type fails the pod. Their names are in CamelCase. The options of other shims are free-form and not judged.",
	Avoid:    "[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.runc.options]\nsystemd_cgroup = true",
	Prefer:   "[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.runc.options]\nSystemdCgroup = true",
	Releases: "all",
	Run: func(pass *lint.Pass) {
		options := settingsOf(pass).Profile.RuncOptions
		for _, group := range unknownsOfKind(pass, unexplained, func(key unknown) bool { return key.Reason == reason.RuncOption }) {
			var known []string
			for _, option := range options.Members {
				known = append(known, option.Name)
			}
			message := fmt.Sprintf("the runc shim has no option %s, and drops it", tomldoc.QuoteName(group[0].Scope.Last()))
			reportUnknown(pass, group, message, "its options are "+listOf(known))
		}
		for _, write := range pass.Result.Writes {
			if write.Fate != merge.Rejected || write.Reason != reason.RuncOption || tomldoc.HasPlaceholder(fmt.Sprint(write.Data)) {
				continue
			}
			option := options.Member(write.Scope.Last())
			pass.Report(lint.Finding{
				Message: fmt.Sprintf("every pod of the runtime %q fails, because %s must be %s", cri.HandlerOf(write.Moved), option.Name, option.Kind),
				Span:    write.Span, Subject: keys.Newest(write.Scope).String(), Help: mendType(pass, option, write), Writes: []*merge.Write{write},
			})
		}
	},
}
