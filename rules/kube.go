package rules

import (
	"cmp"
	"slices"

	"ctrdlint/internal/kube"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
)

func podSubject(w *kube.Workload, detail string) string { return w.String() + " " + detail }

// reportOnNode reports a fault that a Pod meets only if it is scheduled on the target.
func reportOnNode(pass *lint.Pass, fit kube.Fit, finding lint.Finding) {
	switch fit {
	case kube.Elsewhere:
		return
	case kube.MayFit:
		finding.Severity = lint.Note
		finding.Help += " (no fault if node selectors keep the Pod elsewhere)"
	case kube.Fits:
	}
	pass.Report(finding)
}

func hostAccessPlaces(fields kube.Pairs) []lint.Related {
	var places []lint.Related
	for _, field := range fields {
		places = append(places, lint.Related{Span: field.Span, Message: field.Key + " shares a namespace with the node"})
	}
	return places
}

func classUserPlaces(users []*kube.Workload) []lint.Related {
	var places []lint.Related
	for _, w := range users {
		places = append(places, lint.Related{Span: w.RuntimeClass.Span, Message: w.String() + " uses this class"})
	}
	return places
}

// lacksHandler reports whether CRI runs, and certainly has no runtime of this name.
func lacksHandler(pass *lint.Pass, name string) bool {
	settings := settingsOf(pass)
	_, found := settings.Runtime(name)
	return !found && usesCRI(pass) && !slices.ContainsFunc(settings.Handlers(), tomldoc.HasPlaceholder)
}

// lostHandlerPlaces returns where a handler that the node lacks was written, and what erased it.
func lostHandlerPlaces(pass *lint.Pass, name string) []lint.Related {
	write := lint.Shared(pass, lostHandlers)[name]
	if write == nil {
		return nil
	}
	written := lint.Related{Span: cmp.Or(write.Header, write.Span), Lost: "runtimes." + tomldoc.QuoteName(name), Message: string(write.Fate)}
	if write.Cause == written.Span {
		return []lint.Related{written}
	}
	return append([]lint.Related{written}, see(write.Cause, "this is what loses it")...)
}
