//go:build external && linux

package oracle_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/pod"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/registry"
	"ctrdlint/internal/testing/oracle"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
	"ctrdlint/rules"
)

var nodeCount = flag.Uint64("nodes", 20, "how many generated nodes each release pulls and runs pods on")

// tally counts what was compared.
type tally struct{ nodes, noCRI, pulls, failedPulls, pods, failedPods, differences int }

// TestPullsAndPods compares, on generated nodes, the hosts that pulls ask and the step at which a Pod fails.
func TestPullsAndPods(t *testing.T) {
	certificate, key, err := oracle.KeyPair("client.test")
	if err != nil {
		t.Fatal(err)
	}
	for _, binary := range oracle.Binaries(t) {
		t.Run(binary.Name, func(t *testing.T) {
			t.Parallel()
			if !binary.HasShim() {
				t.Skip("this build has no shim beside it")
			}
			var count tally
			for seed := *firstSeed; seed < *firstSeed+*nodeCount && count.differences < 8; seed++ {
				trial := generateTrial(seed, profile.Of(binary.Release).ConfigVersion, string(certificate), string(key))
				observed, err := binary.Try(t.Context(), trial)
				if err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
				count.add(observed)
				if differences := predict(t, binary, trial).differences(observed); len(differences) > 0 {
					count.differences++
					t.Errorf("seed %d: %s\n%s", seed, strings.Join(differences, "\n"), spellTrial(trial))
				}
			}
			t.Logf("%d nodes, %d without CRI; pulls from %d registries, of which %d fail; %d pods, of which %d fail; %d "+
				"nodes differ",
				count.nodes, count.noCRI, count.pulls, count.failedPulls, count.pods, count.failedPods, count.differences)
		})
	}
}

func (c *tally) add(observed oracle.Observed) {
	c.nodes, c.pulls, c.pods = c.nodes+1, c.pulls+len(observed.Pulls), c.pods+len(observed.Pods)
	if observed.NoCRI != "" {
		c.noCRI++
	}
	for _, pull := range observed.Pulls {
		if pull.Failure != "" {
			c.failedPulls++
		}
	}
	for _, start := range observed.Pods {
		if start.FailsAt != "" {
			c.failedPods++
		}
	}
}

// spellTrial returns the files as a txtar archive, without the bodies of certificates and keys.
func spellTrial(trial oracle.Trial) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(trial.Files)) {
		content, _, _ := strings.Cut(string(trial.Files[name].Data), "-----\n")
		fmt.Fprintf(&text, "-- %s --\n%s\n", name, strings.TrimSpace(content))
	}
	return text.String()
}

// prediction is what `check`, `pod` and `explain` say about a trial.
type prediction struct {
	t       *testing.T
	trial   oracle.Trial
	verdict lint.Verdict
	puller  *registry.Puller
	// plans has the trial's Pods, and then one Pod for each registry.
	plans []pod.Plan
}

func predict(t *testing.T, binary oracle.Binary, trial oracle.Trial) prediction {
	t.Helper()
	pods := slices.Clone(trial.Pods)
	for _, domain := range trial.Domains {
		pods = append(pods, oracle.Pod{Image: domain + "/app:1"})
	}
	manifest := &source.File{Name: "pods.yaml"}
	for i, each := range pods {
		manifest.Data = fmt.Appendf(manifest.Data,
			"---\napiVersion: v1\nkind: Pod\nmetadata: {name: p%d}\nspec:\n  hostNetwork: %t\n  containers: [{name: app, "+
				"image: %q}]\n",
			i, each.HostNetwork, each.Image)
		if each.Handler != "" {
			manifest.Data = fmt.Appendf(manifest.Data, "  runtimeClassName: %s\n", each.Handler)
		}
	}
	target := &lint.Target{
		Node: merge.Node{FS: trial.Files, Provided: []string{oracle.Tools}}, Complete: true,
		Manifests: []*source.File{manifest},
	}
	result, err := merge.Simulate(target.Node, binary.Release)
	if err != nil {
		t.Fatal(err)
	}
	verdict, err := lint.Check(target, result, rules.All())
	if err != nil {
		t.Fatal(err)
	}
	node, err := pod.Of(target, result, verdict)
	if err != nil {
		t.Fatal(err)
	}
	report := pod.NewReport()
	if err := report.Add(node, node.Manifests); err != nil {
		t.Fatal(err)
	}
	puller := registry.PullerOf(cri.Of(result), target.Node, nodefs.New(trial.Files))
	return prediction{t, trial, verdict, puller, report.Pods}
}

func (p prediction) differences(observed oracle.Observed) []string {
	if (observed.NoCRI == "") != (p.verdict.Outcome == lint.OK) {
		return []string{fmt.Sprintf("we say %s; really: %q", p.verdict.Outcome, observed.NoCRI)}
	}
	var found []string
	fails := false
	for i, start := range observed.Pods {
		if p.lostToCollector(start.Failure) {
			continue
		}
		if ours := p.failsAt(i); ours != start.FailsAt {
			found = append(found, fmt.Sprintf("%+v: we say it fails at %q; really: %+v", p.trial.Pods[i], ours, start))
		}
		fails = fails || start.FailsAt != ""
	}
	for i, pull := range observed.Pulls {
		found = append(found, p.pullDifferences(i, pull)...)
		fails = fails || pull.Failure != ""
	}
	if fails && !slices.ContainsFunc(p.verdict.Findings,
		func(finding lint.Finding) bool { return finding.Severity > lint.Note }) {
		found = append(found, "a pull or a pod fails, and the check passes")
	}
	return found
}

func (p prediction) hasError(rule string) bool {
	return slices.ContainsFunc(p.verdict.Findings, func(finding lint.Finding) bool {
		return finding.Rule == rule && finding.Severity == lint.Error
	})
}

// lostToCollector reports whether a Pod failed because discarded layers were collected before a second
// snapshotter could unpack them. That is a race, of which `check` tells.
func (p prediction) lostToCollector(failure string) bool {
	return strings.Contains(failure, "failed to get reader from content store") &&
		slices.ContainsFunc(p.verdict.Findings, func(finding lint.Finding) bool { return finding.Rule == "discarded-layers" })
}

// failsAt adds what `pod` cannot know: a manifest does not show which CDI device a container gets.
func (p prediction) failsAt(index int) string {
	step := p.plans[index].FailsAt
	if p.trial.Pods[index].Device != "" && p.hasError("cdi-spec-invalid") && (step == "" || step == "StartContainer") {
		return "CreateContainer"
	}
	return step
}

func (p prediction) pullDifferences(index int, pull oracle.Pull) []string {
	domain, plan := p.trial.Domains[index], p.plans[len(p.trial.Pods)+index]
	route, err := p.puller.Route(domain)
	if err != nil {
		p.t.Fatal(err)
	}
	var found []string
	if fails := plan.Images[1].Fails || p.hasError("unpack-config-missing"); fails != (pull.Failure != "") {
		found = append(found, fmt.Sprintf("%s: we say that the pull fails: %t; really: %q", domain, fails, pull.Failure))
	}
	if pull.Failure != "" && len(pull.ForTag) == 0 {
		return found
	}
	var forTag, forContent []oracle.Asked
	for _, host := range route.Hosts {
		if asked := (oracle.Asked{URL: host.URL, HasAuth: host.HasAuth}); host.Resolves && !slices.Contains(forTag, asked) {
			forTag = append(forTag, asked)
		}
		if asked := (oracle.Asked{URL: host.URL}); host.Pulls && !slices.Contains(forContent, asked) {
			forContent = append(forContent, asked)
		}
	}
	if !slices.Equal(forTag, pull.ForTag) {
		found = append(found, fmt.Sprintf("%s: we say %v are asked for the tag; really: %v", domain, forTag, pull.ForTag))
	}
	if pull.Failure == "" && !slices.Equal(forContent, pull.ForContent) {
		found = append(found, fmt.Sprintf("%s: we say %v are asked for content; really: %v", domain, forContent,
			pull.ForContent))
	}
	return found
}
