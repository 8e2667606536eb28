package rules

import (
	"fmt"
	"strings"

	"ctrdlint/internal/kube"
	"ctrdlint/internal/symptom"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/lint"
)

var crictlEndpoint = &lint.Rule{
	ID:       "crictl-endpoint",
	Severity: lint.Warning,
	Summary:  "crictl.yaml names a socket on which containerd does not listen",
	Explanation: "crictl, and every script that calls it, then fails. Pods are not affected. The socket of a " +
		"containerd that k3s, RKE2 or k0s starts is not judged, and neither is Docker's on a node " +
		"that has /etc/docker/daemon.json.",
	Avoid:     `runtime-endpoint: unix:///var/run/dockershim.sock`,
	Prefer:    `runtime-endpoint: unix:///run/containerd/containerd.sock`,
	Syntax:    "yaml",
	Releases:  "all",
	LinuxOnly: true,
	Symptoms:  []lint.Symptom{symptom.NoCRIService, symptom.NoSocket},
	Run:       checkCrictlEndpoint,
}

func checkCrictlEndpoint(pass *lint.Pass) {
	files := filesOf(pass)
	file := files.Read("/etc/crictl.yaml")
	pass.Fail(files.Err)
	if file == nil || !usesCRI(pass) {
		return
	}
	document, _ := yamldoc.One(file) // A file that does not parse names no socket.
	field := document.Get("runtime-endpoint")
	endpoint, served := kube.Setting{Text: field.Text(), Span: field.Span()}, servedSocket(pass)
	socket, wellFormed := kube.SocketOf(endpoint.Text)
	isBundled := strings.Contains(socket, "/k3s/") || strings.Contains(socket, "/k0s/")
	isDockers := strings.Contains(socket, "docker") && files.Tree.Exists("/etc/docker/daemon.json")
	if isBundled || isDockers {
		return
	}
	if endpoint.Text == "" || endpoint.IsPlaceholder() || served.Text == "" || served.IsPlaceholder() {
		return
	}
	if !wellFormed || !isSameSocket(pass, socket, served.Text) {
		pass.Report(lint.Finding{
			Message: fmt.Sprintf("crictl dials %s, and containerd listens on %s", endpoint.Text, served.Text),
			Help:    "write unix://" + served.Text, Span: endpoint.Span, Subject: "socket",
			Related: see(served.Span, "containerd's socket"),
		})
	}
}
