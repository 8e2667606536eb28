package fix

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ctrdlint/internal/diff"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
	"ctrdlint/rules"
)

// requireComments fails unless each comment is in the tree once, and each file has one kind of line ending.
func requireComments(t *rapid.T, node tree, comments []string) {
	text := node.text()
	for _, comment := range comments {
		if count := strings.Count(text, comment); count != 1 {
			t.Fatalf("%q is there %d times in\n%s", comment, count, text)
		}
	}
	for file := range strings.SplitSeq(text, "\n-- ") {
		if _, body, _ := strings.Cut(strings.TrimSuffix(file, "\n\n")+"\n", "--\n"); strings.Contains(body, "\r") && strings.Count(body, "\n")-strings.Count(body, "\r") > 1 {
			t.Fatalf("the line endings are mixed in %q", file)
		}
	}
}

// wasWritten reports whether some file had a value already, in any type.
func wasWritten(result *merge.Result, data any) bool {
	bare := func(data any) string { return strings.Trim(tomldoc.Format(data), `[]"/`) }
	return slices.ContainsFunc(result.Writes, func(write *merge.Write) bool { return strings.Contains(bare(data), bare(write.Data)) })
}

func TestFixHolds(t *testing.T) {
	dir, patched := t.TempDir(), 0
	rapid.Check(t, func(t *rapid.T) {
		g := &generator{T: t, mistakes: true}
		releases := rapid.SampledFrom([][]string{{"1.7.27"}, {"2.0"}, {"2.2"}, {"2.3.4"}, {"2.4"}, {"1.7", "2.1", "2.4"}}).Draw(t, "releases")
		node := newTree(t, dir, filesOf(g.node(rapid.IntRange(2, 3).Draw(t, "version"))), releases...)
		t.Log(node.text())
		before := node.check()
		result := node.fix()
		t.Log(node.text())
		patched += min(len(result.Files), 1)
		for i, after := range node.check().Replays {
			was := before.Replays[i]
			if how := worsened(was, after); how != "" {
				t.Fatalf("on %s, %s", was.Release, how)
			}
			for _, change := range diff.Values(was.Result, after.Result) {
				listed := slices.ContainsFunc(result.Effects, func(effect Effect) bool {
					return change.Before.Value != nil && keyID(effect.Key) == keyID(change.Before.Value.Key())
				})
				// Only the values that a fix rewrites may fall back to a default.
				rewritten := slices.Contains(change.Key, "registry") || change.Key.Last() == "systemd_cgroup"
				if !was.Result.Partial && isWritten(change.Before) && (!listed || !rewritten && (!isWritten(change.After) || !wasWritten(was.Result, change.After.Value.Data()))) {
					t.Fatalf("on %s, %s goes from %v to %v", was.Release, change.Key, change.Before.Data, change.After.Data)
				}
			}
		}
		requireComments(t, node, g.comments)
		if again := node.fix(); len(again.Files) > 0 {
			t.Fatalf("a second run gives\n%s", node.text())
		}
	})
	if patched < 20 {
		t.Errorf("only %d trees got a patch", patched)
	}
}

func TestMigrationHolds(t *testing.T) {
	dir, migrated := t.TempDir(), 0
	rapid.Check(t, func(t *rapid.T) {
		g := &generator{T: t}
		g.mistakes = g.oneIn(4, "mistakes")
		way := rapid.SampledFrom([][2]string{{"1.6", "1.7"}, {"1.7.27", "2.0"}, {"1.7.27", "2.2"}, {"1.7.27", "2.4"}, {"2.0", "2.1"}, {"2.2", "2.3.4"}}).Draw(t, "way")
		goal := Goal{To: must(release.Parse(way[1]))(t), KeepDefaults: g.oneIn(2, "keep"), CertsD: g.oneIn(2, "certs.d")}
		node := newTree(t, dir, filesOf(g.node(rapid.IntRange(1, 2).Draw(t, "version"))), way[0])
		t.Log(node.text())
		migration, err := Migrate(node.load(), goal, Options{Rules: rules.All()})
		if err == nil && len(migration.Skipped) > 0 {
			err = migration.Skipped[0].Why
		}
		if was := node.check().Replays[0]; err != nil && (len(was.Result.Faults) > 0 || g.mistakes || strings.Contains(err.Error(), ": on containerd ")) {
			return // A node that is broken, or that the new release refuses, has to be fixed first.
		}
		account := must(migration, err)(t).Nodes[0]
		was := node.on(account.From.String()).check().Replays[0]
		node.write(migration.Files)
		t.Log(node.text())
		migrated++
		for _, change := range diff.Values(was.Result, node.on(way[1]).check().Replays[0].Result) {
			isLost := slices.ContainsFunc(account.Lost, func(lost Loss) bool { return lost.Span.String() == change.Before.Value.Span().String() })
			isPinnable := goal.KeepDefaults && change.Before.Data != nil && change.After.Value != nil && !isWritten(change.After) && canPin(change)
			if (wasAsked(change) || isPinnable) && !isLost && (!slices.Contains(change.Key, "registry") || !goal.CertsD && !strings.Contains(node.text(), "hosts.toml --")) {
				t.Fatalf("%s goes from %v to %v", change.Key, change.Before.Data, change.After.Data)
			}
		}
		requireComments(t, node, g.comments)
		if again := must(Migrate(node.load(), goal, Options{Rules: rules.All()}))(t); len(again.Files) > 0 {
			t.Fatalf("a second run gives\n%s", again.Files[0].After)
		}
	})
	if migrated < 50 {
		t.Errorf("only %d trees were migrated", migrated)
	}
}
