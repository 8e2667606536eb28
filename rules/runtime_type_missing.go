package rules

import (
	"fmt"
	"slices"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var runtimeTypeMissing = &lint.Rule{
	ID:       "runtime-type-missing",
	Severity: lint.Error,
	Summary:  "A runtime has no runtime_type",
	Explanation: "The daemon boots, and the runtime's pods fail. On 1.x this also hits `runc`: writing any part of " +
		"its table, such as one option, replaces the built-in entry with its type.",
	Avoid: "[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.runc.options]\nSystemdCgroup = true",
	Prefer: `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
SystemdCgroup = true`,
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.NoRuntimeType, symptom.BadRuntimeName},
	Run: func(pass *lint.Pass) {
		if !usesCRI(pass) {
			return
		}
		for _, runtime := range settingsOf(pass).Runtimes {
			kind := runtime.Table.Get("runtime_type")
			if runtime.Type() != "" {
				continue
			}
			finding := lint.Finding{
				Message: fmt.Sprintf("the runtime %q has no runtime_type, so its pods cannot start", runtime.Name),
				Span:    placeOf(kind, runtime.Table), Subject: runtime.Name, Related: firstKeyOf(runtime),
				AnyValue: true, Lacks: below(runtime.Table, "runtime_type"), Follows: lostTo(pass, kind),
				Help: `set runtime_type; "io.containerd.runc.v2" serves runc and its wrappers`,
			}
			if runtime.Name == "runc" && kind.Span().IsZero() {
				finding.Label = "this table replaces the built-in runc entry whole"
			}
			if pass.Result.Windows {
				finding.Help = `set runtime_type, such as "io.containerd.runhcs.v1"`
			} else if isMeantForRunc(pass, runtime) {
				finding.Fixes = remedy.Set(handlerKey(runtime.Name).Child("runtime_type"), profile.RuncType)
			}
			reportPods(pass, atHandler, finding)
		}
	},
}

func firstKeyOf(runtime cri.Runtime) []lint.Related {
	for value := range runtime.Table.Leaves() {
		if !value.Span().IsZero() && value.Name() != "runtime_type" {
			return see(value.Span(), "a key of that runtime")
		}
	}
	return nil
}

// isMeantForRunc reports whether a runtime's name or options leave no doubt that it uses the runc shim.
func isMeantForRunc(pass *lint.Pass, runtime cri.Runtime) bool {
	options := runtime.Table.Get("options").Members()
	isForeign := func(option *merge.Value) bool {
		return settingsOf(pass).Profile.RuncOptions.Member(option.Name()) == nil
	}
	return runtime.Name == "runc" || len(options) > 0 && !slices.ContainsFunc(options, isForeign)
}
