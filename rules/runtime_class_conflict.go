package rules

import (
	"fmt"
	"slices"

	"ctrdlint/internal/kube"
	"ctrdlint/lint"
)

var runtimeClassConflict = &lint.Rule{
	ID:       "runtime-class-conflict",
	Severity: lint.Error,
	Summary:  "A Pod contradicts its RuntimeClass",
	Explanation: "Admission merges the class's node selector into the Pod's, and refuses a key with two values. It " +
		"also refuses a Pod that states an `overhead` other than its class's, or states one without a class.",
	Avoid: `# RuntimeClass vm selects kubernetes.io/arch: amd64.
runtimeClassName: vm
nodeSelector:
  kubernetes.io/arch: arm64`,
	Prefer:        `runtimeClassName: vm`,
	Syntax:        "yaml",
	Releases:      "all",
	RunsOnPartial: true,
	Run:           checkRuntimeClassConflict,
}

func checkRuntimeClassConflict(pass *lint.Pass) {
	manifests := manifestsOf(pass)
	for _, w := range manifests.Workloads {
		class := manifests.ClassOf(w)
		if class != nil {
			reportSelectorConflicts(pass, w, class)
		}
		if len(w.Overhead) > 0 && (class != nil || !w.RuntimeClass.IsSet()) {
			reportOverheadConflict(pass, w, class)
		}
	}
}

func reportSelectorConflicts(pass *lint.Pass, w *kube.Workload, class *kube.RuntimeClass) {
	for _, own := range w.NodeSelector {
		if other := class.NodeSelector.Get(own.Key); other.IsSet() && other.Text != own.Text && !other.IsPlaceholder() &&
			!own.IsPlaceholder() {
			reportPods(pass, atAdmission, lint.Finding{
				Message: fmt.Sprintf("admission refuses %s: the node selector has %s=%s, and RuntimeClass %s selects %s",
					w.Pods(), own.Key, own.Text, class.Name.Text, other.Text),
				Help: "remove the key from the Pod, or use a class that fits",
				Span: own.Span, Subject: podSubject(w, own.Key),
				Related: see(other.Span, "the class's value"),
			})
		}
	}
}

func reportOverheadConflict(pass *lint.Pass, w *kube.Workload, class *kube.RuntimeClass) {
	cause, related := "there is an overhead and no RuntimeClass", []lint.Related(nil)
	if class != nil {
		if slices.EqualFunc(w.Overhead, class.Overhead, func(a, b kube.Pair) bool {
			return a.Key == b.Key && (kube.SameQuantity(a.Text, b.Text) || a.IsPlaceholder() || b.IsPlaceholder())
		}) {
			return
		}
		cause = "the overhead is not that of RuntimeClass " + class.Name.Text
		for _, fixed := range class.Overhead {
			related = append(related, lint.Related{Span: fixed.Span, Message: "the class has " + fixed.Key + ": " + fixed.Text})
		}
	}
	for _, own := range w.Overhead {
		related = append(related, lint.Related{Span: own.Span, Message: "the Pod has " + own.Key + ": " + own.Text})
	}
	reportPods(pass, atAdmission, lint.Finding{
		Message: fmt.Sprintf("admission refuses %s: %s", w.Pods(), cause),
		Help:    "remove overhead from the Pod; admission fills it in from the class",
		Span:    w.OverheadSpan, Subject: podSubject(w, "overhead"), Related: related,
	})
}
