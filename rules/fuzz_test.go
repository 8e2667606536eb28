package rules_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/testing/fixture"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
	"ctrdlint/rules"
)

// FuzzCheck wants any three files to give each write a fate, and each failed start a finding.
func FuzzCheck(f *testing.F) {
	text := func(tree fstest.MapFS, suffix string) string {
		for name, file := range tree {
			if strings.HasSuffix(name, suffix) {
				return string(file.Data)
			}
		}
		return ""
	}
	for i, c := range fixture.Cases(f, "rules/*.txtar") {
		for j, name := range treeNames(c) {
			tree := c.Tree(name + "/")
			f.Add(text(tree, "d/config.toml"), text(tree, "conf.d/a.toml"), text(tree, "hosts.toml"), uint8(i+j))
		}
	}
	f.Fuzz(func(t *testing.T, root, dropIn, hosts string, line uint8) {
		target := &lint.Target{Complete: line > 127, Node: merge.Node{FS: fstest.MapFS{
			"etc/containerd/config.toml":                  {Data: []byte(root)},
			"etc/containerd/conf.d/a.toml":                {Data: []byte(dropIn)},
			"etc/containerd/certs.d/docker.io/hosts.toml": {Data: []byte(hosts)},
		}}}
		result, err := merge.Simulate(target.Node, release.Lines()[int(line)%len(release.Lines())])
		if err != nil {
			return
		}
		for _, write := range result.Writes {
			if write.Fate == "" || len(write.Moved) == 0 {
				t.Errorf("%s has no fate", write.Span)
			}
		}
		verdict, err := lint.Check(target, result, rules.All())
		if err != nil || result.Printed().Get("version") == nil {
			return
		}
		worst := lint.OK
		for _, finding := range verdict.Findings {
			worst = max(worst, finding.Outcome)
			if finding.Span.Line() < 1 || finding.Message == "" {
				t.Errorf("%s has no place or no message", finding.Rule)
			}
		}
		if worst != verdict.Outcome && verdict.Outcome != lint.Unknown && worst != lint.Unknown {
			t.Errorf("no finding explains the outcome %s", verdict.Outcome)
		}
	})
}
