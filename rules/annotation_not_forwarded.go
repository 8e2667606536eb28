package rules

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/kube"
	"ctrdlint/lint"
)

var annotationNotForwarded = &lint.Rule{
	ID:       "annotation-not-forwarded",
	Severity: lint.Warning,
	Summary:  "A Pod's annotation for its runtime never reaches that runtime",
	Explanation: "containerd passes on only the annotations that match the runtime's `pod_annotations`. The Pod " +
		"starts, without it. The rule knows the annotations of Kata Containers, gVisor and crun; `ctrdlint pod` " +
		"shows the fate of every annotation.",
	Avoid: `[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.kata]
  runtime_type = "io.containerd.kata.v2"`,
	Prefer: `[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.kata]
  runtime_type = "io.containerd.kata.v2"
  pod_annotations = ["io.katacontainers.*"]`,
	Releases: "all",
	Run:      checkAnnotationNotForwarded,
}

func checkAnnotationNotForwarded(pass *lint.Pass) {
	manifests := manifestsOf(pass)
	for _, w := range manifests.Workloads {
		runtime, found := manifests.RuntimeOf(w, settingsOf(pass))
		prefix, patterns := annotationPrefixOf(runtime), runtime.Table.Get("pod_annotations")
		if !found || prefix == "" {
			continue
		}
		for _, annotation := range w.Annotations {
			if strings.HasPrefix(annotation.Key, prefix) && !kube.Forwards(runtime, annotation.Key) {
				reportOnNode(pass, fitOf(pass, w), lint.Finding{
					Message: fmt.Sprintf("containerd drops the annotation %s of %s before the runtime %q sees it", annotation.Key, w,
						runtime.Name),
					Help: "add a pattern for it to the runtime's pod_annotations; * does not match a slash",
					Span: annotation.Span, Subject: podSubject(w, annotation.Key),
					Pod: lint.PodEffect{Step: lint.RunPodSandbox}, Lacks: lacking(patterns),
					Related: see(cmp.Or(patterns.Span(), runtime.Table.Span()), "nothing here matches it"),
				})
			}
		}
	}
}

// annotationPrefixOf returns how the annotations begin that configure a runtime, or "".
func annotationPrefixOf(runtime cri.Runtime) string {
	switch shim := path.Base(runtime.Type()); {
	case strings.Contains(shim, "kata"):
		return "io.katacontainers."
	case strings.Contains(shim, "runsc"):
		return "dev.gvisor."
	case path.Base(runtime.Table.Get("options", "BinaryName").Text()) == "crun":
		return "run.oci."
	default:
		return ""
	}
}
