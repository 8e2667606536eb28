package fix

import (
	"context"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/check"
	"ctrdlint/internal/discover"
	"ctrdlint/internal/host"
	"ctrdlint/internal/patch"
	"ctrdlint/lint"
	"ctrdlint/rules"
)

// TestMain seeds the property tests, so that every run tries the same trees. Pass -rapid.seed to try others.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true", "rapid.checks": "100"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatal(args ...any)
}

func must[T any](value T, err error) func(failer) T {
	return func(t failer) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// tree is a folder that holds a node, and the releases to load it for.
type tree struct {
	t        failer
	dir      string
	releases []string
}

func newTree(t failer, dir string, files fs.FS, releases ...string) tree {
	t.Helper()
	must(dir, os.RemoveAll(dir))(t)
	must(dir, os.CopyFS(dir, files))(t)
	return tree{t, dir, releases}
}

func filesOf(texts map[string]string) fstest.MapFS {
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

func (n tree) on(releases ...string) tree { return tree{n.t, n.dir, releases} }

func (n tree) load() *discover.Set {
	n.t.Helper()
	return must(discover.Load(context.Background(), must(host.New(nil))(n.t), []string{n.dir}, discover.Options{Releases: n.releases}))(n.t)
}

func (n tree) check() *check.Result {
	n.t.Helper()
	found := n.load()
	return must(check.Run(found, check.Options{Rules: rules.All(), KeepResults: true}))(n.t)
}

func (n tree) write(files []patch.File) {
	n.t.Helper()
	for _, file := range files {
		must(file, os.MkdirAll(filepath.Dir(file.Name), 0o755))(n.t)
		must(file, os.WriteFile(file.Name, file.After, 0o644))(n.t)
	}
}

// fix fixes the tree on disk.
func (n tree) fix() *Result {
	n.t.Helper()
	result := must(Fix(n.load(), Options{Rules: rules.All()}))(n.t)
	n.write(result.Files)
	return result
}

// text returns all the files, one after the other.
func (n tree) text() string {
	n.t.Helper()
	var all strings.Builder
	must(n, filepath.WalkDir(n.dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all.WriteString("-- " + strings.TrimPrefix(name, n.dir+"/") + " --\n" + string(must(os.ReadFile(name))(n.t)) + "\n")
		}
		return err
	}))(n.t)
	return all.String()
}

// troubles counts the errors and warnings of a run by rule.
func troubles(run check.Replay) map[string]int {
	counts := map[string]int{}
	for _, finding := range run.Findings {
		if finding.Severity >= lint.Warning {
			counts[finding.Rule]++
		}
	}
	return counts
}

// worsened says how a run is worse than it was, or returns "".
func worsened(before, after check.Replay) string {
	if after.Outcome > before.Outcome {
		return "the outcome is " + after.Outcome.String()
	}
	for rule, count := range troubles(after) {
		if count > troubles(before)[rule] {
			return "there is more of " + rule
		}
	}
	return ""
}
