package rules_test

import (
	"slices"
	"strings"
	"testing"

	"ctrdlint/internal/testing/fixture"
	"ctrdlint/lint"
	"ctrdlint/rules"
)

// TestSymptoms wants each message, as a log or a terminal shows it, to lead to a rule that finds its cause.
func TestSymptoms(t *testing.T) {
	t.Parallel()
	for message, id := range map[string]string{
		"rpc error: code = Unimplemented desc = unknown service runtime.v1alpha2.ImageService":  "cri-disabled",
		"Network plugin returns error: cni plugin\n    not initialized":                         "cni-config-invalid",
		`error="failed to get sandbox runtime: no runtime for \"kata\" is configured"`:          "plugin-replaced",
		`Error while dialing: dial unix /run/containerd/containerd.sock: connect: no such file`: "invalid-toml",
		"invalid cri image config: `mirrors` cannot be set when `config_path` is provided":      "registry-conflict",
		`failed to load Kubelet config file /var/lib/kubelet/config.yaml`:                       "kubelet-config-invalid",
		`failed to find plugin \\\"loopback\\\" in path [/opt/cni/bin]`:                         "migration-loss",
	} {
		if ids := rulesFor(message); !slices.Contains(ids, id) {
			t.Errorf("%q leads to %v, and not to %s", message, ids, id)
		}
	}
	if ids := rulesFor("containerd successfully booted in 0.03s"); ids != nil {
		t.Errorf("a line that is no error leads to %v", ids)
	}
}

func rulesFor(message string) []string {
	var ids []string
	for _, rule := range rules.All() {
		if _, found := rule.SymptomIn(message); found {
			ids = append(ids, rule.ID)
		}
	}
	return ids
}

func TestSymptomConcernsOnlyItsOwnKey(t *testing.T) {
	t.Parallel()
	c := fixture.Cases(t, "rules/unknown-key.txtar")[0]
	findings := check(t, targetOf(t, c, c.Tree("fires-short-for-a-key@1.7/")), "1.7").Findings
	finding := findings[slices.IndexFunc(findings, func(f lint.Finding) bool { return f.Rule == "unknown-key" })]
	rule := rules.All()[slices.IndexFunc(rules.All(), func(rule *lint.Rule) bool { return rule.ID == finding.Rule })]
	for _, message := range []string{"x509: certificate signed by unknown authority", `no runtime for "kata" is configured`} {
		symptom, _ := rule.SymptomIn(message)
		values, _ := symptom.Match(message)
		if got := symptom.Concerns(finding, values); got != strings.HasPrefix(message, "x509") {
			t.Errorf("a lost TLS key concerns %q: %t", message, got)
		}
	}
}
