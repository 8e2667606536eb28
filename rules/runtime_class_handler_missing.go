package rules

import (
	"fmt"
	"path"
	"slices"

	"ctrdlint/internal/kube"
	"ctrdlint/internal/show"
	"ctrdlint/internal/suggest"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var runtimeClassHandlerMissing = &lint.Rule{
	ID:       "runtime-class-handler-missing",
	Severity: lint.Error,
	Summary:  "containerd has no runtime for a RuntimeClass's handler",
	Explanation: "Kubernetes accepts the class and schedules its Pods. containerd then refuses each sandbox, and " +
		"the Pods stay in ContainerCreating. Names must match exactly, and there is no fallback. If the handler " +
		"was written but lost, the finding points at the line that erased it. Otherwise a class that no Pod uses is not " +
		"reported, and one whose selector may mean other nodes is a note.",
	Avoid: `# containerd has the runtimes runc and kata.
kind: RuntimeClass
handler: kata-qemu`,
	Prefer: `kind: RuntimeClass
handler: kata`,
	Syntax:   "yaml",
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.NoRuntime},
	Run:      checkRuntimeClassHandlerMissing,
}

func checkRuntimeClassHandlerMissing(pass *lint.Pass) {
	manifests := manifestsOf(pass)
	users := manifests.Users()
	for _, class := range manifests.Classes {
		if kube.IsHandlerName(class.Handler.Text) && lacksHandler(pass, class.Handler.Text) {
			reportClassWithoutRuntime(pass, class, users[class])
		}
	}
	// An operator often makes the class, and names it after the handler.
	for _, w := range users[nil] {
		if name := w.RuntimeClass; name.Text != "" && lacksHandler(pass, name.Text) {
			if lost := lostHandlerPlaces(pass, name.Text); lost != nil {
				pass.Report(allowForFoundHandler(pass, name.Text, lint.Finding{
					Message: fmt.Sprintf("%s cannot start if the class has the handler %q: it was written, but is lost", w.Pods(),
						name.Text),
					Help: lostHandlerHelp, Span: name.Span, Subject: podSubject(w, name.Text), Related: lost, Pod: stopsSandbox,
					Lacks: handlerKey(name.Text),
				}))
			}
		}
	}
}

const lostHandlerHelp = "fix the line that makes the node lose the runtime, then restart containerd"

func reportClassWithoutRuntime(pass *lint.Pass, class *kube.RuntimeClass, users []*kube.Workload) {
	handler, fit := class.Handler.Text, kube.Elsewhere
	for _, w := range users {
		fit = min(fit, fitOf(pass, w))
	}
	finding := lint.Finding{
		Message: fmt.Sprintf("the Pods of RuntimeClass %s cannot start: containerd has no runtime %q", class.Name.Text,
			handler),
		Help: "add the runtime, or name one that the node has: " + show.List(settingsOf(pass).Handlers()),
		Span: class.Handler.Span, Subject: class.Name.Text, Related: classUserPlaces(users), Pod: stopsSandbox,
		Lacks: handlerKey(handler),
	}
	write := lint.Shared(pass, lostHandlers)[handler]
	meantHere := write != nil && (len(users) > 0 || write.Fate != merge.NeverImported) &&
		kubeletOf(pass).Selects(class.NodeSelector) != kube.Elsewhere
	if meantHere {
		finding.Message += ", which was written but is lost"
		finding.Help, finding.Related = lostHandlerHelp, append(lostHandlerPlaces(pass, handler), finding.Related...)
		pass.Report(allowForFoundHandler(pass, handler, finding))
		return
	}
	if meant, _ := suggest.Closest(handler, settingsOf(pass).Handlers()); meant != "" {
		runtime, _ := settingsOf(pass).Runtime(meant)
		finding.Help = fmt.Sprintf("did you mean %q?", meant)
		finding.Related = append(see(runtime.Table.Span(), "containerd has this one"), finding.Related...)
		if len(users) == 0 {
			finding.Severity, fit = lint.Note, kube.Fits
		}
	}
	if importsProvidedFile(pass) {
		finding.Unproven = true
		finding.Message += ", unless a provided drop-in adds it"
	}
	reportOnNode(pass, fit, allowForFoundHandler(pass, handler, finding))
}

// importsProvidedFile reports whether the running node has a drop-in that the tree does not show.
func importsProvidedFile(pass *lint.Pass) bool {
	return slices.ContainsFunc(pass.Result.Imports, func(entry merge.Import) bool {
		return slices.ContainsFunc(pass.Target.Provided, func(provided string) bool {
			matched, _ := path.Match(entry.Pattern, provided)
			return (matched || provided == path.Dir(entry.Pattern)) && !slices.Contains(entry.Matches, provided)
		})
	})
}
