package rules

import (
	"ctrdlint/lint"
)

var manifestInvalid = &lint.Rule{
	ID:       "manifest-invalid",
	Severity: lint.Error,
	Summary:  "A manifest does not parse, or a field has the wrong type",
	Explanation: "The API server refuses the object. Kubernetes reads YAML 1.1, in which a bare `true`, `yes`, " +
		"`on` or `15` is not a string. Only the fields that decide whether a Pod starts are checked, and nothing " +
		"after a syntax error is read. Manifests with no object at all are a warning.",
	Avoid: `nodeSelector:
  example.com/gpu: true`,
	Prefer: `nodeSelector:
  example.com/gpu: "true"`,
	Syntax:        "yaml",
	Releases:      "all",
	RunsOnPartial: true,
	Run:           checkManifestInvalid,
}

func checkManifestInvalid(pass *lint.Pass) {
	manifests := manifestsOf(pass)
	if files := pass.Target.Manifests; len(files) > 0 && manifests.Objects == 0 && len(manifests.Problems) == 0 {
		pass.Report(lint.Finding{
			Severity: lint.Warning, Span: files[0].Line(1), Subject: "objects", AnyValue: true,
			Message: "the manifests hold no Kubernetes object, so no Pod is checked",
			Help:    "if a command makes them, see whether it failed",
		})
	}
	for _, problem := range manifests.Problems {
		finding := lint.Finding{
			Message: "the API server refuses this object: " + problem.Message,
			Help:    "change the value; a string that looks like a number or a boolean needs quotes",
			Span:    problem.Span, Subject: problem.Field,
		}
		if problem.Field == "" {
			finding.Message = "this manifest does not parse, so the rest of it is not checked: " + problem.Message
			finding.Help = "fix the YAML; render a template first, as in `helm template . | ctrdlint check --manifests -`"
		}
		reportPods(pass, atAdmission, finding)
	}
}
