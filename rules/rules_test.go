package rules_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/BurntSushi/toml"
	"github.com/google/go-cmp/cmp"

	"ctrdlint/internal/nodefiles"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
	"ctrdlint/rules"
)

// TestRules runs each rule's fixture; fixtures/README.md describes the format.
func TestRules(t *testing.T) {
	t.Parallel()
	for _, rule := range rules.All() {
		t.Run(rule.ID, func(t *testing.T) {
			t.Parallel()
			if slices.Contains([]string{rule.Summary, rule.Explanation, rule.Avoid, rule.Prefer, rule.Releases}, "") {
				t.Error("the reference entry is incomplete")
			}
			c := fixture.Cases(t, "rules/"+rule.ID+".txtar")[0]
			kinds := map[bool]bool{}
			for _, name := range treeNames(c) {
				kinds[strings.HasPrefix(name, "fires")] = true
				for _, rel := range releasesOf(c, name) {
					checkTree(t, rule, c, name, rel)
				}
			}
			if len(kinds) != 2 {
				t.Error("the fixture needs a tree in which the rule fires, and one in which it stays silent")
			}
		})
	}
}

func treeNames(c fixture.Case) []string {
	names := map[string]bool{}
	for _, file := range c.Files {
		name, _, _ := strings.Cut(file.Name, "/")
		names[name] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// releasesOf returns the releases on which a tree of a fixture is checked.
func releasesOf(c fixture.Case, tree string) []string {
	_, own, found := strings.Cut(tree, "@")
	if found {
		return strings.Split(own, ",")
	}
	return c.Fields("release")
}

func checkTree(t *testing.T, rule *lint.Rule, c fixture.Case, name, rel string) {
	t.Helper()
	tree := c.Tree(name + "/")
	want, got := wanted(c, name, tree), map[string]string{}
	for _, finding := range check(t, targetOf(t, c, tree), rel).Findings {
		if finding.Rule != rule.ID {
			continue
		}
		if finding.Message == "" || finding.Help == "" {
			t.Errorf("%s: a finding needs a message and help: %+v", name, finding)
		}
		// A mark may name the severity; a bare one takes any.
		got[finding.Span.String()] = finding.Severity.String()
		if want[finding.Span.String()] == "" {
			got[finding.Span.String()] = ""
		}
	}
	diff := cmp.Diff(want, got)
	if diff != "" || strings.HasPrefix(name, "fires") == (len(want) == 0) {
		t.Errorf("%s on %s (-want +got):\n%s", name, rel, diff)
	}
}

// wanted returns the severity, or "", of each marked place.
func wanted(c fixture.Case, name string, tree fstest.MapFS) map[string]string {
	want := map[string]string{}
	for _, line := range c.Fields("want") {
		place, found := strings.CutPrefix(line, name+"/")
		if found {
			want[place] = ""
		}
	}
	for path, file := range tree {
		for i, line := range strings.Split(string(file.Data), "\n") {
			_, severity, found := strings.Cut(line, "# want")
			if found {
				want[fmt.Sprintf("%s:%d", path, i+1)] = strings.TrimSpace(severity)
			}
		}
	}
	return want
}

func targetOf(t *testing.T, c fixture.Case, tree fstest.MapFS) *lint.Target {
	t.Helper()
	target := &lint.Target{
		Node: merge.Node{FS: tree, Provided: c.Fields("provided")}, Name: c.Name,
		Complete: c.Field("complete") == "true", Kubernetes: c.Field("kubernetes"), Kernel: c.Field("kernel"),
	}
	var err error
	target.Node, err = nodefiles.WithUnitFlags(target.Node)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range slices.Sorted(maps.Keys(tree)) {
		if strings.HasPrefix(path, "manifests/") {
			target.Manifests = append(target.Manifests, &source.File{Name: path, Data: tree[path].Data})
		}
	}
	for _, name := range c.Fields("require_handler") {
		target.RequiredHandlers = append(target.RequiredHandlers, lint.RequiredHandler{Name: name})
	}
	for _, line := range c.Fields("expect") {
		text, value, _ := strings.Cut(line, " = ")
		key, _ := tomldoc.ParseKey(text)
		var pair map[string]any
		_, err := toml.Decode("value = "+value, &pair)
		if err != nil {
			t.Fatal(err)
		}
		target.Expected = append(target.Expected, lint.ExpectedValue{Key: key, Data: pair["value"]})
	}
	owners := map[string]string{}
	for _, line := range c.Fields("owner") {
		path, owner, _ := strings.Cut(line, " ")
		owners[path] = owner
		target.Owners = func(file *source.File) string { return owners[file.Path] }
	}
	return target
}

func check(t *testing.T, target *lint.Target, rel string) lint.Verdict {
	t.Helper()
	verdict, err := lint.Check(target, simulate(t, target, rel), rules.All())
	if err != nil {
		t.Fatal(err)
	}
	return verdict
}

func simulate(t *testing.T, target *lint.Target, rel string) *merge.Result {
	t.Helper()
	result, err := merge.Simulate(target.Node, fixture.Release(t, rel))
	if err != nil {
		t.Fatal(err)
	}
	return result
}
