package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var removedKey = &lint.Rule{
	ID:       "removed-key",
	Severity: lint.Error,
	Summary:  "A key of older releases is no longer read",
	Explanation: "The daemon starts and ignores the key. It is only a note if the value is empty, false or the " +
		"default, as in a saved `containerd config default`. `ctrdlint releases RELEASE` lists the keys.",
	Avoid: `[plugins."io.containerd.grpc.v1.cri"]
systemd_cgroup = true`,
	Prefer: `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
SystemdCgroup = true`,
	Releases:      "2.x",
	Symptoms:      []lint.Symptom{symptom.SandboxRestarts, symptom.UnknownAuthority, symptom.IgnoredKey},
	Fixes:         remedy.By(remedy.UseRuntimeOptions, remedy.UseFileNames),
	RunsOnPartial: true,
	Run: func(pass *lint.Pass) {
		for _, group := range unknownsOfKind(pass, removed, nil) {
			first, span := group[0], group[0].Span
			if len(first.retired) < len(first.Moved) {
				span = cmp.Or(first.Header, span)
			}
			const message = "containerd %s no longer reads %s"
			help, losses := first.deprecation.Instead, lossesIn(group)
			if strings.HasPrefix(help, "there is") {
				help = "delete it; " + help
			}
			if worstOf(losses).Key.Last() == "shim_debug" {
				help = `delete it, and set level = "debug" under [debug] to make the shims log more`
			}
			if len(harmfulOf(losses)) == 0 {
				help = "delete it, unless an older release reads this file too"
			}
			finding := lint.Finding{
				Message: fmt.Sprintf(message, first.deprecation.Removed, keys.Short(first.retired)),
				Span:    span, Subject: first.retired.String(), Help: help,
			}
			if slices.Contains(first.Moved, "tls") {
				finding.Fixes = remedy.By(remedy.UseCertsDir)
			}
			reportLosses(pass, finding, losses)
		}
	},
}
