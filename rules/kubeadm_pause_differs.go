package rules

import (
	"fmt"
	"strings"

	"ctrdlint/internal/kube"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var kubeadmPauseDiffers = &lint.Rule{
	ID:       "kubeadm-pause-differs",
	Severity: lint.Note,
	Summary:  "containerd uses another pause image than the one that kubeadm pulls",
	Explanation: "containerd's value is the one that counts. A node that can reach the registry pulls it; an " +
		"offline node that holds only kubeadm's images starts no Pod. The rule needs `--kubernetes`, and kubeadm's " +
		"files.",
	Avoid: `# Kubernetes 1.34
[plugins."io.containerd.cri.v1.images".pinned_images]
  sandbox = "registry.k8s.io/pause:3.9"`,
	Prefer: `[plugins."io.containerd.cri.v1.images".pinned_images]
  sandbox = "registry.k8s.io/pause:3.10.1"`,
	Releases:  "all",
	LinuxOnly: true,
	Symptoms:  []lint.Symptom{symptom.NoSandboxImage, symptom.OtherPauseImage},
	Run:       checkKubeadmPauseDiffers,
}

func checkKubeadmPauseDiffers(pass *lint.Pass) {
	kubelet, image := kubeletOf(pass), settingsOf(pass).SandboxImage()
	want := kubelet.Minor.KubeadmPauseTag()
	_, tag, isPause := strings.Cut(image.Text(), "/pause:")
	tag, _, _ = strings.Cut(tag, "@")
	usesKubeadm := kubelet.MinorStated && kubelet.Layout == kube.Kubeadm
	if !usesKubeadm || want == "" || !isPause || tag == want {
		return
	}
	pass.Report(lint.Finding{
		Message: fmt.Sprintf("containerd uses pause:%s, and kubeadm %s pulls pause:%s", tag, kubelet.Minor, want),
		Help:    fmt.Sprintf("set the sandbox image's tag to %s, or have the node pull both", want),
		Span:    image.Span(), Subject: "pause", Lacks: lacking(image),
		Related: see(kubelet.PauseImage.Span, "this flag does not choose the sandbox image"),
	})
}
