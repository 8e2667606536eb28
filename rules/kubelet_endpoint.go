package rules

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"ctrdlint/internal/kube"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var kubeletEndpoint = &lint.Rule{
	ID:       "kubelet-endpoint",
	Severity: lint.Error,
	Summary:  "The kubelet does not dial containerd's socket",
	Explanation: "The kubelet exits if nothing answers at its runtime endpoint. It takes a path or a `unix://` " +
		"address, in which the path needs a third slash. `/var/run` counts as `/run`, and `--address` in " +
		"containerd's unit beats the config file. The image endpoint may rightly differ, so only its form is " +
		"checked.",
	Avoid:     `containerRuntimeEndpoint: unix://run/containerd/containerd.sock`,
	Prefer:    `containerRuntimeEndpoint: unix:///run/containerd/containerd.sock`,
	Syntax:    "yaml",
	Releases:  "all",
	LinuxOnly: true,
	Symptoms:  []lint.Symptom{symptom.NoCRIService, symptom.NoSocket},
	Run:       checkKubeletEndpoint,
}

func checkKubeletEndpoint(pass *lint.Pass) {
	kubelet := kubeletOf(pass)
	if kubelet.Found.IsZero() {
		return
	}
	for _, endpoint := range []kube.Setting{kubelet.Endpoint, kubelet.ImageEndpoint} {
		if _, ok := kube.SocketOf(endpoint.Text); !ok && !endpoint.IsPlaceholder() {
			reportPods(pass, atNodeStart, lint.Finding{
				Message: "the kubelet will not start: an endpoint must be a path, or unix:// and a path with its leading slash",
				Help:    "write it like " + kube.DefaultEndpoint, Span: endpoint.Span, Subject: "form",
			})
			return
		}
	}
	switch {
	case kubelet.Endpoint.IsPlaceholder():
	case kubelet.Layout == kube.K3s && cmp.Or(kubelet.Endpoint.Text,
		kube.K3sEndpoint) == kube.K3sEndpoint: // k3s sets both ends.
	case kubelet.Endpoint.Text != "" || kubelet.ConfigKnown && kubelet.Minor >= kube.EndpointField:
		compareSockets(pass, kubelet)
	case kubelet.FlagsKnown && kubelet.Minor < kube.EndpointField:
		reportPods(pass, atNodeStart, lint.Finding{
			Message: fmt.Sprintf("the kubelet will not start: on Kubernetes %s its runtime endpoint has no default",
				kubelet.Minor),
			Help: "pass --container-runtime-endpoint=" + kube.DefaultEndpoint, Span: kubelet.Found, Subject: "socket",
		})
	}
}

func compareSockets(pass *lint.Pass, kubelet *kube.Kubelet) {
	served := servedSocket(pass)
	dialled, _ := kube.SocketOf(cmp.Or(kubelet.Endpoint.Text, kube.DefaultEndpoint))
	if served.Text == "" || served.IsPlaceholder() || isSameSocket(pass, dialled, served.Text) {
		return
	}
	finding := lint.Finding{
		Message: fmt.Sprintf("the kubelet will not start: it dials %s, and containerd listens on %s", dialled, served.Text),
		Help:    "set the kubelet's runtime endpoint to unix://" + served.Text,
		Span:    kubelet.Endpoint.Span, Subject: "socket", Related: see(served.Span, "containerd's socket"),
	}
	if kubelet.Endpoint.Text == "" {
		finding.Span, finding.Related = served.Span, see(kubelet.Found, "the kubelet names no endpoint, and uses the default")
		if !kubelet.FlagsKnown {
			finding.Severity = lint.Warning
		}
	}
	reportPods(pass, atNodeStart, finding)
}

// servedSocket returns the socket on which containerd serves CRI.
func servedSocket(pass *lint.Pass) kube.Setting {
	if flag := daemonOf(pass).Address; flag.Text != "" {
		return kube.Setting(flag)
	}
	socket := settingsOf(pass).Socket()
	return kube.Setting{Text: socket.Text(), Span: socket.Span()}
}

func isSameSocket(pass *lint.Pass, a, b string) bool {
	return realSocket(treeOf(pass), a) == realSocket(treeOf(pass), b)
}

// realSocket follows the links that the tree has on the way to a socket.
func realSocket(tree *nodefs.Tree, socket string) string {
	dir, name := path.Split(path.Join("/", socket))
	if resolved, _, err := tree.Resolve(dir); err == nil {
		dir = resolved
	}
	socket = path.Join(dir, name)
	if rest, found := strings.CutPrefix(socket, "/var/run/"); found {
		return "/run/" + rest
	}
	return socket
}
