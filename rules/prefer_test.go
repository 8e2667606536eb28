package rules_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
	"ctrdlint/rules"
)

// TestPreferIsClean puts each rule's Prefer example on a node. On the releases that the rule and the example's
// config version suit, it wants no warning or error from any rule, and not even a note from that one.
func TestPreferIsClean(t *testing.T) {
	t.Parallel()
	for _, rule := range rules.All() {
		// A command line, a path or one line of a unit cannot be checked by itself.
		if slices.Contains([]string{"sh", "text", "ini"}, rule.Syntax) {
			continue
		}
		t.Run(rule.ID, func(t *testing.T) {
			t.Parallel()
			target, version := nodeWith(rule)
			checked := 0
			for _, line := range release.Lines() {
				if profile.Of(line).ConfigVersion < version || !appliesTo(rule, line) {
					continue
				}
				checked++
				for _, finding := range check(t, target, line.String()).Findings {
					if finding.Severity > lint.Note || finding.Rule == rule.ID && !isAbsent(finding) {
						t.Errorf("on %s: %s", line, spellFinding(finding))
					}
				}
			}
			if checked == 0 {
				t.Error("the example suits no release")
			}
		})
	}
}

// isAbsent reports whether a note only says that a file which the example names is not on the test's node.
func isAbsent(finding lint.Finding) bool {
	return strings.Contains(finding.Message, "is not among the files")
}

func appliesTo(rule *lint.Rule, line release.Release) bool {
	releases := map[string]string{"1.x": "1.6-1.7", "2.x": "2.0+"}[rule.Releases]
	if regexp.MustCompile(`^\d[\d.]+(\+|-[\d.]+)$`).MatchString(rule.Releases) {
		releases = rule.Releases
	}
	needs := regexp.MustCompile(`containerd (\d\.\d+) or later`).FindStringSubmatch(rule.Prefer)
	if needs != nil {
		releases = needs[1] + "+"
	}
	return releases == "" || profile.Range(releases).Has(line)
}

// The parts of a healthy node, for the examples that are not containerd's config.
const (
	healthyConfig = `version = 2
[plugins."io.containerd.grpc.v1.cri".registry]
config_path = "/etc/containerd/certs.d"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.kata]
runtime_type = "io.containerd.kata.v2"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
`
	kubeletHeader = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
	classTemplate = "apiVersion: node.k8s.io/v1\nkind: RuntimeClass\nmetadata: {name: %s}\nhandler: kata\n---\n"
)

// nodeWith returns a node that has a rule's Prefer example, and the config version that it needs.
func nodeWith(rule *lint.Rule) (*lint.Target, int) {
	example, version := rule.Prefer+"\n", 2
	files := map[string]string{"etc/containerd/config.toml": healthyConfig}
	target := &lint.Target{}
	switch {
	case rule.Syntax == "json":
		files["etc/containerd/config.toml"] += "base_runtime_spec = \"/etc/containerd/spec.json\"\n"
		files["etc/containerd/spec.json"] = example
	case rule.Syntax == "yaml" && strings.Contains(example, "KubeletConfiguration"):
		files["var/lib/kubelet/config.yaml"] = example
	case rule.Syntax == "yaml" && (strings.HasPrefix(rule.ID, "kubelet-") || strings.HasPrefix(example, "allowed")):
		files["var/lib/kubelet/config.yaml"] = kubeletHeader + example
	case strings.HasPrefix(rule.ID, "cdi-"):
		files["etc/cdi/spec.yaml"] = example
	case strings.HasPrefix(rule.ID, "crictl-"):
		files["etc/crictl.yaml"] = example
	case rule.Syntax == "yaml":
		target.Manifests = []*source.File{{Name: "pod.yaml", Data: []byte(manifestWith(example))}}
	case strings.HasPrefix(rule.ID, "hosts-") || strings.Contains(example, "[host."):
		if !strings.Contains(example, "[host") {
			example += "[host]\n"
		}
		files["etc/containerd/certs.d/registry.example.com/hosts.toml"] = example
	default:
		files["etc/containerd/config.toml"], version = withVersion(example)
	}
	tree := fstest.MapFS{}
	for name, data := range files {
		tree[name] = &fstest.MapFile{Data: []byte(data)}
	}
	target.Node = merge.Node{FS: tree}
	return target, version
}

// withVersion gives a config the version that its plugin names ask for, unless it states one.
func withVersion(config string) (string, int) {
	stated := regexp.MustCompile(`(?m)^version = (\d)`).FindStringSubmatch(config)
	if stated != nil {
		return config, int(stated[1][0] - '0')
	}
	version := 2
	for _, name := range regexp.MustCompile(`plugins\."([^"]+)"`).FindAllStringSubmatch(config, -1) {
		version = max(version, keys.VersionOfPlugin(name[1]))
	}
	return fmt.Sprintf("version = %d\n%s", version, config), version
}

// manifestWith completes a part of a Pod's spec, or an object that lacks its header.
func manifestWith(example string) string {
	switch {
	case strings.Contains(example, "apiVersion:"):
		return example
	case strings.Contains(example, "kind: RuntimeClass"):
		return "apiVersion: node.k8s.io/v1\nmetadata: {name: vm}\n" + example
	case strings.Contains(example, "kind: "):
		return "apiVersion: v1\n" + example
	}
	spec, isIndented := strings.CutPrefix(example, "spec:\n")
	if !isIndented {
		spec = "  " + strings.ReplaceAll(example, "\n", "\n  ") + "\n"
	}
	if !strings.Contains(spec, "containers:") {
		spec += "  containers: [{name: web, image: registry.example.com/web}]\n"
	}
	classes := fmt.Sprintf(classTemplate+classTemplate, "vm", "kata")
	return classes + "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n" + spec
}
