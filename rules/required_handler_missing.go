package rules

import (
	"cmp"
	"fmt"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/show"
	"ctrdlint/internal/suggest"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var requiredHandlerMissing = &lint.Rule{
	ID:       "required-handler-missing",
	Severity: lint.Error,
	Summary:  "The node lacks a runtime handler that it is required to offer",
	Explanation: "`require_handlers` in .ctrdlint.toml, or `--require-handler`, names a handler that the merged " +
		"config lacks or gives no `runtime_type`. Pods that ask for it cannot start. If a file defines it, the " +
		"finding points at where that was lost.",
	Avoid: `# require_handlers = ["nvidia"]
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvida]
runtime_type = "io.containerd.runc.v2"`,
	Prefer: `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia]
runtime_type = "io.containerd.runc.v2"`,
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.NoRuntime},
	Run: func(pass *lint.Pass) {
		settings := settingsOf(pass)
		disabledAt, disabled := settings.Disabled()
		for _, required := range pass.Target.RequiredHandlers {
			runtime, exists := settings.Runtime(required.Name)
			if runtime.Type() != "" && !disabled {
				continue
			}
			finding := lint.Finding{
				Message: fmt.Sprintf("the required handler %q is missing", required.Name), Subject: required.Name,
				Span: cmp.Or(runtime.Table.Span(), required.Span), AnyValue: true,
			}
			if exists && !disabled {
				finding.Message = fmt.Sprintf("the required handler %q has no runtime_type", required.Name)
			}
			lost := lint.Shared(pass, lostHandlers)[required.Name]
			switch {
			case disabled:
				finding.Span, finding.Label = disabledAt, "CRI is disabled here"
				finding.Help = "enable CRI, or stop requiring handlers of this target"
			case lost != nil:
				blameLoss(&finding, lost, "runtimes."+required.Name)
			case exists:
				finding.Help = "set its runtime_type, such as \"io.containerd.runc.v2\""
			default:
				describeUndefinedHandler(&finding, settings, required.Name)
			}
			if !disabled {
				runtimes := settings.Get(keys.Runtime, "containerd", "runtimes")
				allowForUnseen(pass, &finding, runtimes.Key().Child(required.Name))
				finding = allowForFoundHandler(pass, required.Name, finding)
			}
			if finding.Span != required.Span {
				finding.Related = append(finding.Related, see(required.Span, "required here")...)
			}
			pass.Report(finding)
		}
	},
}

// lostHandlerWrites has, by handler, the lost write that best stands for its definition.
type lostHandlerWrites map[string]*merge.Write

func lostHandlers(pass *lint.Pass) lostHandlerWrites {
	lost := lostHandlerWrites{}
	for _, write := range pass.Result.Writes {
		if !isLost(write) {
			continue
		}
		key := intendedKey(pass, write)
		handler := cri.HandlerOf(key)
		if lost[handler] == nil || key.Last() == "runtime_type" {
			lost[handler] = write
		}
	}
	return lost
}

func describeUndefinedHandler(finding *lint.Finding, settings *cri.Settings, name string) {
	finding.Message += ": no file defines it, and the node offers " + cmp.Or(show.List(settings.Handlers()), "none")
	finding.Help = "define it under containerd.runtimes; " +
		"if an operator adds it at run time, check with its drop-in: --with FILE=NODE_PATH"
	meant, _ := suggest.Closest(name, settings.Handlers())
	if meant != "" {
		runtime, _ := settings.Runtime(meant)
		finding.Related = see(runtime.Table.Span(), fmt.Sprintf("did you mean %q here?", name))
	}
}
