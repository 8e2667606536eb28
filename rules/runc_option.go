package rules

import (
	"fmt"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/show"
	"ctrdlint/internal/symptom"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var runcOption = &lint.Rule{
	ID:       "runc-option",
	Severity: lint.Error,
	Summary:  "An option of the runc shim is unknown or has the wrong type",
	Explanation: "Options are decoded for each pod, so neither the dump nor the log shows a fault. An unknown one " +
		"is dropped, and one of the wrong type fails the pod. Their names are in CamelCase. The options of other " +
		"shims are free-form and not judged.",
	Avoid: `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
systemd_cgroup = true`,
	Prefer: `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
SystemdCgroup = true`,
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.SandboxRestarts},
	Fixes:    remedy.By(remedy.UseMeantKeys, remedy.ConvertValue),
	Run: func(pass *lint.Pass) {
		options := settingsOf(pass).Profile.RuncOptions
		isOption := func(key unknown) bool { return key.Code == merge.ReasonRuncOption }
		advice := newAdviser(pass)
		for _, group := range unknownsOfKind(pass, unexplained, isOption) {
			var known []string
			for _, option := range options.Members {
				known = append(known, option.Name)
			}
			name := tomldoc.QuoteName(group[0].Scope.Last())
			reportUnknown(advice, group, lint.Finding{
				Message: fmt.Sprintf("the runc shim has no option %s, and drops it", name),
				Help:    "its options are " + show.ListUpTo(known, len(known)),
				Pod:     lint.PodEffect{Step: lint.RunPodSandbox, Reach: lint.HandlerPods},
			})
		}
		for _, write := range pass.Result.Writes {
			if write.Fate != merge.Rejected || write.Code != merge.ReasonRuncOption {
				continue
			}
			const message = "every pod of the runtime %q fails, because %s must be %s"
			option := options.Member(write.Scope.Last())
			pass.Report(lint.Finding{
				Message: fmt.Sprintf(message, cri.HandlerOf(write.Moved), option.Name, option.Kind),
				Span:    write.Span, Subject: keys.Newest(write.Scope).String(), Writes: []*merge.Write{write},
				Help: typeHelp(pass, option, write),
				Pod:  lint.PodEffect{Step: lint.RunPodSandbox, Reach: lint.HandlerPods, Stops: true},
			})
		}
	},
}
