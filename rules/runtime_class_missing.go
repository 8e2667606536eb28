package rules

import (
	"fmt"

	"ctrdlint/internal/kube"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var runtimeClassMissing = &lint.Rule{
	ID:       "runtime-class-missing",
	Severity: lint.Note,
	Summary:  "A Pod names a RuntimeClass that the manifests lack",
	Explanation: "Admission refuses a Pod whose class does not exist, and none is built in, not even `runc`. The " +
		"cluster may hold the class, so this is a note. It is a warning if the name is the handler of a class " +
		"among the manifests, and an error if it is empty.",
	Avoid: `# RuntimeClass vm has the handler kata.
runtimeClassName: kata`,
	Prefer:        `runtimeClassName: vm`,
	Syntax:        "yaml",
	Releases:      "all",
	Symptoms:      []lint.Symptom{symptom.NoRuntimeClass},
	RunsOnPartial: true,
	Run:           checkRuntimeClassMissing,
}

func checkRuntimeClassMissing(pass *lint.Pass) {
	manifests := manifestsOf(pass)
	byHandler := map[string]*kube.RuntimeClass{}
	for _, class := range manifests.Classes {
		byHandler[class.Handler.Text] = class
	}
	for _, w := range manifests.Workloads {
		name := w.RuntimeClass
		if !name.IsSet() || name.IsPlaceholder() || manifests.ClassOf(w) != nil {
			continue
		}
		finding := lint.Finding{
			Message: fmt.Sprintf("%s names the RuntimeClass %q, which is not among the manifests", w, name.Text),
			Help: "its Pods are refused unless the cluster has the class; add it to the manifests to have its " +
				"handler checked",
			Span: name.Span, Severity: lint.Note, Subject: podSubject(w, name.Text),
		}
		if name.Text == "" {
			finding.Severity = lint.Error
			finding.Message = fmt.Sprintf("the API server refuses %s: runtimeClassName is empty", w.Pods())
			finding.Help = "leave the field out to get the default runtime"
		} else if class := byHandler[name.Text]; class != nil {
			finding.Severity = lint.Warning
			finding.Help = fmt.Sprintf("that is a handler; its class is named %s", class.Name.Text)
			finding.Related = see(class.Name.Span, "the class with this handler")
		}
		reportPods(pass, atAdmission, finding)
	}
}
