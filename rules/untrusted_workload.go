package rules

import (
	"fmt"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/kube"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var untrustedWorkload = &lint.Rule{
	ID:       "untrusted-workload",
	Severity: lint.Error,
	Summary:  "containerd refuses a Pod that is annotated as untrusted",
	Explanation: "The annotation `io.kubernetes.cri.untrusted-workload: \"true\"` selects the runtime named " +
		"`untrusted`. The sandbox fails if there is none, if the Pod's class names another handler, or if the Pod " +
		"shares the node's network, PID or IPC namespace.",
	Avoid: `metadata:
  annotations:
    io.kubernetes.cri.untrusted-workload: "true"
spec:
  runtimeClassName: kata`,
	Prefer: `spec:
  runtimeClassName: kata`,
	Syntax:   "yaml",
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.NoRuntime, symptom.UntrustedRefused},
	Run:      checkUntrustedWorkload,
}

func checkUntrustedWorkload(pass *lint.Pass) {
	manifests := manifestsOf(pass)
	for _, w := range manifests.Workloads {
		if !w.Untrusted().IsSet() {
			continue
		}
		report := func(fit kube.Fit, lacks merge.Key, cause, help string, related []lint.Related) {
			reportOnNode(pass, fit, lint.Finding{
				Message: fmt.Sprintf("containerd refuses the sandbox of %s: it is untrusted, and %s", w, cause),
				Help:    help, Span: w.Untrusted().Span, Subject: w.String(), Related: related, Pod: stopsSandbox, Lacks: lacks,
			})
		}
		switch class, shared := manifests.ClassOf(w), w.HostAccess(); {
		case class != nil && class.Handler.Text != cri.UntrustedHandler && !class.Handler.IsPlaceholder():
			report(kube.Fits, nil, fmt.Sprintf("its class has the handler %q", class.Handler.Text),
				"remove the annotation; the class chooses the runtime",
				append(see(w.RuntimeClass.Span, "the Pod's class"), see(class.Handler.Span, "its handler")...))
		case len(shared) > 0:
			report(kube.Fits, nil, "has "+shared[0].Key, "stop sharing the node's namespaces", hostAccessPlaces(shared))
		case class == nil && lacksHandler(pass, cri.UntrustedHandler):
			report(fitOf(pass, w), handlerKey(cri.UntrustedHandler), "there is no runtime named untrusted",
				"add that runtime, or use a RuntimeClass in place of the annotation",
				lostHandlerPlaces(pass, cri.UntrustedHandler))
		}
	}
}
