package rules

import (
	"cmp"
	"iter"
	"slices"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/kube"
	"ctrdlint/internal/nodefiles"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

// filesOf returns a reader of the files around the config. Its user hands Err to pass.Fail.
func filesOf(pass *lint.Pass) *nodefiles.Reader {
	return &nodefiles.Reader{Node: pass.Target.Node, Tree: treeOf(pass)}
}

// daemonOf returns containerd's unit and command line.
func daemonOf(pass *lint.Pass) *nodefiles.Command {
	return lint.Shared(pass, func(pass *lint.Pass) *nodefiles.Command {
		files := filesOf(pass)
		command := nodefiles.ReadCommand(files)
		pass.Fail(files.Err)
		return command
	})
}

func kubeletOf(pass *lint.Pass) *kube.Kubelet {
	return lint.Shared(pass, func(pass *lint.Pass) *kube.Kubelet {
		kubelet, err := kube.LoadKubelet(filesOf(pass), pass.Target.Kubernetes, pass.Target.Kernel)
		pass.Fail(err)
		return kubelet
	})
}

func manifestsOf(pass *lint.Pass) *kube.Manifests {
	return lint.Shared(pass, func(pass *lint.Pass) *kube.Manifests {
		manifests, err := kube.ReadManifests(pass.Target.Manifests, pass.Target.Cache)
		pass.Fail(err)
		return manifests
	})
}

// sysctlsOf yields the sysctls in the manifests that get a verdict.
func sysctlsOf(pass *lint.Pass, verdict kube.Verdict) iter.Seq2[*kube.Workload, kube.Sysctl] {
	return func(yield func(*kube.Workload, kube.Sysctl) bool) {
		for _, w := range manifestsOf(pass).Workloads {
			for _, sysctl := range w.Sysctls {
				if kubeletOf(pass).Judge(w, sysctl) == verdict && !yield(w, sysctl) {
					return
				}
			}
		}
	}
}

// fitOf says whether the scheduler may put a workload on the target.
func fitOf(pass *lint.Pass, w *kube.Workload) kube.Fit {
	return kubeletOf(pass).Fit(w, manifestsOf(pass).ClassOf(w))
}

// Where findings meet Pods.
var (
	atAdmission        = lint.PodEffect{Step: lint.Admission}
	atNodeStart        = lint.PodEffect{Step: lint.NodeStart, Reach: lint.AllPods}
	atKubeletAdmission = lint.PodEffect{Step: lint.KubeletAdmission}
	atHandler          = lint.PodEffect{Step: lint.RunPodSandbox, Reach: lint.HandlerPods}
	atEverySandbox     = lint.PodEffect{Step: lint.RunPodSandbox, Reach: lint.AllPods}
	stopsSandbox       = lint.PodEffect{Step: lint.RunPodSandbox, Stops: true}
)

// reportPods reports a finding that concerns Pods. It stops them unless it is marked as a warning or a note.
func reportPods(pass *lint.Pass, effect lint.PodEffect, finding lint.Finding) {
	finding.Pod = effect
	finding.Pod.Stops = finding.Severity == 0 || finding.Severity == lint.Error
	pass.Report(finding)
}

// lacking returns, for a finding's Lacks, the key of a value that is at its default or not known.
func lacking(values ...*merge.Value) merge.Key {
	for _, value := range values {
		if value.Span().IsZero() || value.HasPlaceholder() {
			return value.Key()
		}
	}
	return nil
}

// below returns the key that a table would have under some names.
func below(table *merge.Value, names ...string) merge.Key { return slices.Concat(table.Key(), names) }

func podSubject(w *kube.Workload, detail string) string { return w.String() + " " + detail }

// reportOnNode reports a finding that a Pod meets only if it is scheduled on the target.
func reportOnNode(pass *lint.Pass, fit kube.Fit, finding lint.Finding) {
	switch fit {
	case kube.Elsewhere:
		return
	case kube.MayFit:
		finding.Severity = lint.Note
		finding.Help += "; this is harmless if node selectors keep the Pod off this node"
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

// lacksHandler reports whether CRI runs, and the files give it no runtime of this name.
func lacksHandler(pass *lint.Pass, name string) bool {
	settings := settingsOf(pass)
	_, found := settings.Runtime(name)
	return !found && usesCRI(pass)
}

// handlerKey returns the key of a runtime's table.
func handlerKey(name string) merge.Key {
	return merge.Key{"plugins", keys.Runtime, "containerd", "runtimes", name}
}

// lostHandlerPlaces returns where a handler that the node lacks was written, and what erased it.
func lostHandlerPlaces(pass *lint.Pass, name string) []lint.Related {
	write := lint.Shared(pass, lostHandlers)[name]
	if write == nil {
		return nil
	}
	written := lint.Related{
		Span: cmp.Or(write.Header, write.Span), Lost: "runtimes." + tomldoc.QuoteName(name), Message: string(write.Fate),
	}
	if write.Cause == written.Span {
		return []lint.Related{written}
	}
	return append([]lint.Related{written}, see(write.Cause, "this line makes the node lose it")...)
}
