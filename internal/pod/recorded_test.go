package pod_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ctrdlint/internal/nodefiles"
	"ctrdlint/internal/pod"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
	"ctrdlint/rules"
)

// record is one observation on some releases. fixtures/README.md describes the fields.
type record struct {
	Releases          []string
	Kubernetes, Check string
	Seen              string
	Pod               []json.RawMessage
	FailsAt           *string `json:"fails_at"`
	Hosts             *[]string
}

// TestRecorded holds `pod` and `check` to what real pulls, pods, a kubelet and systemd did.
func TestRecorded(t *testing.T) {
	t.Parallel()
	block := func(kind string) string { return fmt.Sprintf("-----BEGIN %s-----\nAAAA\n-----END %[1]s-----\n", kind) }
	certificates := strings.NewReplacer("@CA@", block("CERTIFICATE"), "@CERT@", block("CERTIFICATE"), "@KEY@",
		block("PRIVATE KEY"))
	for _, c := range fixture.Cases(t, "runtime/*.txtar") {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			tree := c.Tree("")
			for _, file := range tree {
				file.Data = []byte(certificates.Replace(string(file.Data)))
			}
			node, err := nodefiles.WithUnitFlags(merge.Node{FS: tree})
			if err != nil {
				t.Fatal(err)
			}
			var records []record
			if err := json.Unmarshal(c.Files[len(c.Files)-1].Data, &records); err != nil {
				t.Fatal(err)
			}
			for _, want := range records {
				for _, rel := range want.Releases {
					want.compare(t, lint.Target{Node: node, Complete: true, Kubernetes: want.Kubernetes}, rel)
				}
			}
		})
	}
}

func (want record) compare(t *testing.T, target lint.Target, rel string) {
	t.Helper()
	result, err := merge.Simulate(target.Node, fixture.Release(t, rel))
	if err != nil {
		t.Fatal(err)
	}
	if want.Check != "" {
		var worst lint.Severity
		for _, finding := range check(t, &target, result).Findings {
			worst = max(worst, finding.Severity)
		}
		if want.Check == "fails" && worst < lint.Warning || want.Check == "passes" && worst == lint.Error {
			t.Errorf("on %s the check must say that it %s: %s", rel, want.Check, want.Seen)
		}
	}
	if want.Pod == nil {
		return
	}
	var manifest bytes.Buffer
	for _, object := range want.Pod {
		fmt.Fprintf(&manifest, "---\n%s\n", object)
	}
	target.Manifests = []*source.File{{Name: "pod.yaml", Data: manifest.Bytes()}}
	node, err := pod.Of(&target, result, check(t, &target, result))
	if err != nil {
		t.Fatal(err)
	}
	report := pod.NewReport()
	if err := report.Add(node, node.Manifests); err != nil {
		t.Fatal(err)
	}
	plan := report.Pods[0]
	if want.FailsAt != nil && plan.FailsAt != *want.FailsAt {
		t.Errorf("on %s it fails at %q, want %q: %s", rel, plan.FailsAt, *want.FailsAt, want.Seen)
	}
	if hosts := plan.Images[1].Hosts; want.Hosts != nil && !slices.Equal(hosts, *want.Hosts) {
		t.Errorf("on %s the hosts are %q, want %q: %s", rel, hosts, *want.Hosts, want.Seen)
	}
}

func check(t *testing.T, target *lint.Target, result *merge.Result) lint.Verdict {
	t.Helper()
	verdict, err := lint.Check(target, result, rules.All())
	if err != nil {
		t.Fatal(err)
	}
	return verdict
}
