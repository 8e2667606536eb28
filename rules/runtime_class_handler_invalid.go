package rules

import (
	"cmp"
	"fmt"

	"ctrdlint/internal/kube"
	"ctrdlint/lint"
)

var runtimeClassHandlerInvalid = &lint.Rule{
	ID:       "runtime-class-handler-invalid",
	Severity: lint.Error,
	Summary:  "The API server refuses a RuntimeClass's handler",
	Explanation: "A handler is required, and must be a lower-case DNS label of at most 63 characters: no `_` and " +
		"no `.`. containerd accepts any name for a runtime, so it can have one that no class may name.",
	Avoid: `kind: RuntimeClass
handler: kata_qemu`,
	Prefer: `kind: RuntimeClass
handler: kata-qemu`,
	Syntax:        "yaml",
	Releases:      "all",
	RunsOnPartial: true,
	Run:           checkRuntimeClassHandlerInvalid,
}

func checkRuntimeClassHandlerInvalid(pass *lint.Pass) {
	manifests := manifestsOf(pass)
	users := manifests.Users()
	for _, class := range manifests.Classes {
		handler := class.Handler
		if kube.IsHandlerName(handler.Text) || handler.IsPlaceholder() {
			continue
		}
		finding := lint.Finding{
			Message: fmt.Sprintf("the API server refuses RuntimeClass %s: the handler %q is not a lower-case DNS label",
				class.Name.Text, handler.Text),
			Help: "use lower-case letters, digits and hyphens, here and in the name of containerd's runtime",
			Span: cmp.Or(handler.Span, class.Name.Span), Subject: class.Name.Text,
			Related: classUserPlaces(users[class]),
		}
		if handler.Text == "" {
			finding.Message = fmt.Sprintf("the API server refuses RuntimeClass %s: it has no handler", class.Name.Text)
			finding.Help = "add `handler:` beside metadata, with the name of a containerd runtime"
		} else if runtime, found := settingsOf(pass).Runtime(handler.Text); found {
			finding.Related = append(finding.Related, see(runtime.Table.Span(), "rename this runtime too")...)
		}
		reportPods(pass, atAdmission, finding)
	}
}
