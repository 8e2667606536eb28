package fix

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ctrdlint/internal/check"
	"ctrdlint/internal/cri"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/lint"
	"ctrdlint/rules"
)

func TestGPUIncident(t *testing.T) {
	node := newTree(t, t.TempDir(), os.DirFS(fixture.Path("examples/gpu-incident")), "1.7.27")
	node.fix()
	checked := node.check()
	settings := cri.Of(checked.Replays[0].Result)
	if len(checked.Findings) > 0 || !slices.Equal(settings.Handlers(), []string{"nvidia", "runc"}) ||
		settings.Registry().Get("config_path").Text() != "/etc/containerd/certs.d" {
		t.Errorf("the findings are %v, and the handlers %v, for\n%s", checked.Findings, settings.Handlers(), node.text())
	}
}

func TestMistakes(t *testing.T) {
	const atLeast = 29
	fixed := 0
	for _, each := range fixture.Cases(t, "mistakes/[nh]o*.txtar") {
		node := newTree(t, t.TempDir(), each.Tree("broken/"), each.Field("release"))
		before := node.check().Replays[0]
		node.fix()
		after := node.check().Replays[0]
		if len(troubles(before)) > 0 && len(troubles(after)) == 0 {
			fixed++
		}
		if how := worsened(before, after); how != "" {
			t.Errorf("%s: %s in\n%s", each.Name, how, node.text())
		}
		if again := node.fix(); len(again.Files) > 0 {
			t.Errorf("%s: a second run changes %s", each.Name, again.Files[0].Name)
		}
		if healthy := newTree(t, t.TempDir(), each.Tree("fixed/"), each.Field("release")).fix(); len(healthy.Files) > 0 {
			t.Errorf("%s: the healthy tree gets a patch", each.Name)
		}
	}
	if fixed < atLeast {
		t.Errorf("%d trees are fixed, want at least %d", fixed, atLeast)
	}
}

// TestCases runs fixtures/fixes. A case's after/ has the files that change, and `left:` the text of each refusal.
func TestCases(t *testing.T) {
	for _, each := range fixture.Cases(t, "fixes/*.txtar") {
		t.Run(each.Name, func(t *testing.T) {
			node := newTree(t, t.TempDir(), each.Tree("before/"), each.Fields("release")...)
			var left []string
			if to := each.Field("to"); to != "" {
				goal := Goal{To: fixture.Release(t, to), KeepDefaults: each.Field("keep-defaults") != "", CertsD: each.Field("certs-d") != ""}
				left = node.migrateOrRefuse(goal)
			} else {
				for _, stays := range node.fix().Left {
					left = append(left, stays.Finding.Rule+": "+stays.Why)
				}
			}
			want := each.Tree("before/")
			maps.Copy(want, each.Tree("after/"))
			if diff := cmp.Diff(newTree(t, t.TempDir(), want).text(), node.text()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if !slices.EqualFunc(left, each.Fields("left"), strings.Contains) {
				t.Errorf("left %q, want %q", left, each.Fields("left"))
			}
		})
	}
}

// migrateOrRefuse migrates the tree on disk, and returns the error or else the remedies for what is lost.
func (n tree) migrateOrRefuse(goal Goal) (left []string) {
	migration, err := Migrate(n.load(), goal, Options{Rules: rules.All()})
	if err != nil {
		return []string{err.Error()}
	}
	n.write(migration.Files)
	for _, lost := range migration.Nodes[0].Lost {
		if !lost.Idle {
			left = append(left, lost.Key.Last()+": "+lost.Remedy)
		}
	}
	return left
}

// misspeltDropIns returns a node with one finding in each of its drop-ins.
func misspeltDropIns(tb testing.TB, count int) tree {
	tb.Helper()
	files := map[string]string{"config.toml": "version = 3\nimports = [\"conf.d/*.toml\"]\n"}
	for i := range count {
		files[fmt.Sprintf("conf.d/%04d.toml", i)] = fmt.Sprintf("version = 3\n[plugins.\"io.containerd.cri.v1.runtime\".containerd.runtimes.r%d]\n"+
			"runtime_type = \"io.containerd.kata.v2\"\npod_anotations = [\"a\"]\n", i)
	}
	return newTree(tb, tb.TempDir(), filesOf(files), "2.2")
}

func TestOffersAreBoundedAndApply(t *testing.T) {
	node := misspeltDropIns(t, 3*maxOfferTrials)
	found := node.load()
	findings := must(check.Run(found, check.Options{Rules: rules.All()}))(t).Findings
	offered := 0
	for _, edits := range Offers(found, findings, Options{Rules: rules.All()}, Exporting) {
		if len(edits) == 1 {
			span := edits[0].Span
			must(span, os.WriteFile(span.File.Name, slices.Concat(span.File.Data[:span.Start], []byte(edits[0].Text), span.File.Data[span.End:]), 0o644))(t)
			offered++
		}
	}
	if left := len(node.check().Findings); offered != maxOfferTrials || left != len(findings)-offered {
		t.Errorf("of %d findings, %d have an offer and %d stay", len(findings), offered, left)
	}
}

func TestMoreFindingsThanTrials(t *testing.T) {
	if result := misspeltDropIns(t, maxTrials+1).fix(); len(result.Left) > 0 || len(result.Files) != maxTrials+1 {
		t.Errorf("%d files change, and %d findings stay", len(result.Files), len(result.Left))
	}
}

func BenchmarkFix(b *testing.B) {
	for _, count := range []int{100, 1000} {
		b.Run(fmt.Sprint(count, " findings"), func(b *testing.B) {
			node := misspeltDropIns(b, count)
			for b.Loop() {
				must(Fix(node.load(), Options{Rules: rules.All()}))(b)
			}
		})
	}
}

// TestStrategiesNameRules keeps the table in step with the rules' ids.
func TestStrategiesNameRules(t *testing.T) {
	for _, each := range strategies() {
		if !slices.ContainsFunc(rules.All(), func(rule *lint.Rule) bool { return rule.ID == each.id }) {
			t.Errorf("there is no rule %s", each.id)
		}
	}
}

func TestManyFindingsThatFailAlikeAreNotTriedOneByOne(t *testing.T) {
	files := map[string]string{"config.toml": "version = 3\nimports = [\"conf.d/*.toml\"]\n"}
	for i := range maxTrials {
		files[fmt.Sprintf("conf.d/%04d.toml", i)] = "version = 3\n[debug]\nlevell = \"loud\"\n"
	}
	for _, left := range newTree(t, t.TempDir(), filesOf(files), "2.2").fix().Left {
		if !strings.Contains(left.Why, "with the patch there is a new") {
			t.Fatalf("%s stays, since %q", left.Finding.Span, left.Why)
		}
	}
}

func TestSharedFileIsFixedOnceForAllTargets(t *testing.T) {
	const target = "[[target]]\nname = %q\nlayers = [\"base\", %[1]q]\ncontainerd = [\"2.2\"]\n"
	node := newTree(t, t.TempDir(), filesOf(map[string]string{
		".ctrdlint.toml":                  fmt.Sprintf(target, "a") + fmt.Sprintf(target, "b"),
		"base/etc/containerd/config.toml": "version = 3\nimports = [\"conf.d/*.toml\"]\n[debug]\nlevell = \"info\"\n",
		"a/etc/containerd/conf.d/a.toml":  "version = 3\n",
		"b/etc/containerd/conf.d/b.toml":  "version = 3\noom_scor = 5\n",
	}))
	result := node.fix()
	if len(result.Fixed) != 2 || len(result.Left) > 0 || !slices.Equal(result.Effects[0].Targets, []string{"a", "b"}) {
		t.Errorf("fixed %d and left %d, with the effects %v", len(result.Fixed), len(result.Left), result.Effects)
	}
}
