package rules

import (
	"fmt"
	"path"
	"strings"

	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var cniConfigUnused = &lint.Rule{
	ID:       "cni-config-unused",
	Severity: lint.Note,
	Summary:  "Another CNI file sorts first, and hides this one",
	Explanation: "containerd loads only the first `max_conf_num` files, by default one, in byte order. A fallback, " +
		"or a file that Multus delegates to, is harmless. It is a warning if the loaded file is only the loopback " +
		"plugin, which gives a Pod no address.",
	Avoid: `net.d/10-loopback.conf
net.d/20-pods.conflist`,
	Prefer: `net.d/20-pods.conflist
net.d/99-loopback.conf`,
	Syntax:   "text",
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.NoNetwork},
	Run:      checkCNIConfigUnused,
}

func checkCNIConfigUnused(pass *lint.Pass) {
	for _, network := range networksOf(pass) {
		for _, file := range network.Unused {
			if network.Problem != nil || strings.Contains(path.Base(file.Path), "loopback") {
				continue
			}
			first := network.Loaded[0]
			finding := lint.Finding{
				Message: fmt.Sprintf("containerd does not load this CNI file, because %s sorts first", path.Base(first.Path)),
				Help:    "if Pods should use this network, rename or remove the other file",
				Span:    file.Line(1), Subject: "unused", Related: see(first.Line(1), "the file that is loaded"),
			}
			if network.OnlyLoopback {
				finding.Severity = lint.Warning
				finding.Message += ", and that one gives Pods no address"
			}
			pass.Report(finding)
		}
	}
}
