package fix

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"ctrdlint/internal/patch"
	"ctrdlint/internal/show"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/rules"
)

var update = flag.Bool("update", false, "rewrite the after/ files of fixtures/fixes")

// TestCases runs fixtures/fixes. A case's after/ has the files that change, `left:` the text of each refusal or
// loss, and `says:` some text of the account. With `to:` it is a migration.
func TestCases(t *testing.T) {
	for _, each := range fixture.Cases(t, "fixes/*.txtar") {
		t.Run(each.Name, func(t *testing.T) {
			t.Parallel()
			node := newTree(t, t.TempDir(), each.Tree("before/"), each.Fields("release")...)
			files, left, account := node.run(t, each)
			if *update {
				writeAfter(t, each.Name, node.dir, files)
				t.Logf("left %q", left)
				return
			}
			want := each.Tree("before/")
			maps.Copy(want, each.Tree("after/"))
			if diff := cmp.Diff(newTree(t, t.TempDir(), want).text(), node.text()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if !slices.EqualFunc(left, each.Fields("left"), strings.Contains) {
				t.Errorf("left %q, want %q", left, each.Fields("left"))
			}
			said := strings.Join(slices.Concat(account.Done, account.Left, account.Notes), "\n")
			for _, words := range each.Fields("says") {
				if !strings.Contains(said, words) {
					t.Errorf("the account lacks %q:\n%s", words, said)
				}
			}
			if again, _, _ := node.run(t, each); len(again) > 0 {
				t.Errorf("a second run gives\n%s", again[0].After)
			}
		})
	}
}

// run fixes or migrates the tree on disk, and returns the files that change, what is left, and the account.
func (n tree) run(t *testing.T, each fixture.Case) (files []patch.File, left []string, account *Account) {
	t.Helper()
	if each.Field("to") == "" {
		result := n.fix()
		for _, stays := range result.Left {
			left = append(left, stays.Finding.Rule+": "+stays.Why)
		}
		return result.Files, left, result.Account(show.Printer{}, true)
	}
	goal := Goal{
		To: fixture.Release(t, each.Field("to")), Both: each.Field("both") != "",
		KeepDefaults: each.Field("keep-defaults") != "", CertsD: each.Field("certs-d") != "",
	}
	migration := must(Migrate(n.load(), goal, Options{Rules: rules.All()}))(t)
	n.write(migration.Files)
	for _, skipped := range migration.Skipped {
		left = append(left, skipped.Why.Error())
	}
	for _, node := range migration.Nodes {
		for _, lost := range node.Lost {
			if !lost.Idle {
				left = append(left, lost.Key.Last()+": "+lost.Remedy)
			}
		}
		for _, finding := range node.Findings {
			left = append(left, finding.Rule)
		}
	}
	return migration.Files, left, migration.Account(show.Printer{}, "")
}

func writeAfter(t *testing.T, name, dir string, files []patch.File) {
	t.Helper()
	name = fixture.Path("fixes/" + name + ".txtar")
	archive := must(txtar.ParseFile(name))(t)
	archive.Files = slices.DeleteFunc(archive.Files, func(file txtar.File) bool { return strings.HasPrefix(file.Name, "after/") })
	for _, file := range files {
		inside := must(filepath.Rel(dir, must(filepath.Abs(file.Name))(t)))(t)
		archive.Files = append(archive.Files, txtar.File{Name: "after/" + inside, Data: file.After})
	}
	fixture.Must(t, os.WriteFile(name, txtar.Format(archive), 0o644))
}
