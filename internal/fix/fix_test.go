package fix

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"ctrdlint/internal/check"
	"ctrdlint/internal/cri"
	"ctrdlint/internal/testing/fixture"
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
