//go:build external

package onechange

import (
	_ "embed"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ctrdlint/internal/assemble"
	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/cli"
	"ctrdlint/internal/packages"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/internal/text"
)

var (
	scriptChanges   = flag.Int("changes", 200, "how many changes of scripts to try")
	playbookChanges = flag.Int("playbook-changes", 6, "how many changes of playbooks to try")
	firstSeed       = flag.Uint64("seed", 1, "the seed of the first repository")
)

//go:embed build.sh
var buildScript string

const (
	release = "1.7.36"
	// changesPerRepo share one build of the unchanged repository.
	changesPerRepo = 20
)

func TestScripts(t *testing.T)   { try(t, *scriptChanges, generator.script) }
func TestPlaybooks(t *testing.T) { try(t, *playbookChanges, generator.playbook) }

func try(t *testing.T, changes int, generate func(generator) fixture.Files) {
	t.Helper()
	counts := map[string]int{}
	for seed, left := *firstSeed, changes; left > 0; seed, left = seed+1, left-changesPerRepo {
		g := generator{rand.New(rand.NewPCG(seed, 3))}
		repos, descriptions := []fixture.Files{generate(g)}, []string{""}
		for range min(left, changesPerRepo) {
			changed, description := g.change(repos[0])
			repos, descriptions = append(repos, changed), append(descriptions, description)
		}
		dirs := build(t, repos)
		if log, _ := os.ReadFile(filepath.Join(dirs[0], "log")); exists(filepath.Join(dirs[0], "failed")) {
			t.Fatalf("seed %d: the unchanged repository fails:\n%s", seed, log)
		}
		for i := 1; i < len(dirs); i++ {
			verdict, report := judge(t, dirs[0], dirs[i])
			counts[verdict]++
			if isCompared, difference := compareFiles(t, dirs[i]); difference != "" {
				t.Errorf("seed %d: the replay differs from the build after this change of %s\n%s\n%s",
					seed, descriptions[i], difference, repos[i]["setup.sh"]+repos[i]["roles/node/tasks/main.yml"])
			} else if isCompared {
				counts["replayed byte for byte"]++
			}
			if verdict == missed {
				log, _ := os.ReadFile(filepath.Join(dirs[i], "log"))
				t.Errorf("seed %d: the node changes unseen after this change of %s\nthe build says: %.300s\ndiff says: %s\n%s",
					seed, descriptions[i], log, report, repos[i]["setup.sh"]+repos[i]["roles/node/tasks/main.yml"])
			}
		}
		fixture.Must(t, os.RemoveAll(filepath.Dir(dirs[0])))
	}
	if counts[unchanged] == changes && changes > 0 {
		t.Error("no change reached a node")
	}
	t.Logf("of %d changes: %v", changes, counts)
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// build runs some repositories, and returns for each a folder that holds repo and node.
func build(t *testing.T, repos []fixture.Files) []string {
	t.Helper()
	docker, _, _ := packages.Find("containerd.io", packages.System{})
	files := fixture.Files{
		"build.sh": buildScript, "default.toml": profile.Printed(fixture.Release(t, release)), "package.toml": docker.Config,
	}
	for i, repo := range repos {
		for name, content := range repo {
			files[fmt.Sprintf("cases/%d/repo/%s", i, name)] = content
		}
	}
	work := files.Write(t)
	command := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount", "--net", "--pid", "--fork", "--kill-child",
		"bash", filepath.Join(work, "build.sh"), work)
	command.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("the build in private namespaces: %v\n%s", err, output)
	}
	dirs := make([]string, len(repos))
	for i := range dirs {
		dirs[i] = filepath.Join(work, "cases", fmt.Sprint(i))
	}
	return dirs
}

// What becomes of a change.
const (
	unchanged = "node unchanged"
	listed    = "listed"
	presumed  = "named as not checked"
	refused   = "refused"
	missed    = "missed"
)

// judge compares the real nodes, and if they differ asks what diff says about their repositories.
func judge(t *testing.T, before, after string) (verdict, report string) {
	t.Helper()
	oldNode, newNode := filepath.Join(before, "node"), filepath.Join(after, "node")
	if maps.Equal(contents(t, oldNode), contents(t, newNode)) {
		return unchanged, ""
	}
	status, report := diff(filepath.Join(before, "repo"), filepath.Join(after, "repo"))
	switch {
	case status == 1:
		return listed, ""
	case status == 2:
		return refused, ""
	case strings.Contains(report, "taken to work without a check"):
		return presumed, ""
	}
	if status, _ := diff(oldNode, newNode, "--complete"); status == 0 { // Other bytes may mean the same.
		return unchanged, ""
	}
	return missed, report
}

// compareFiles holds the replay to a build that gave no error, if the replay claims to know the whole node.
func compareFiles(t *testing.T, dir string) (isCompared bool, difference string) {
	t.Helper()
	if log, _ := os.ReadFile(filepath.Join(dir, "log")); len(log) > 0 || exists(filepath.Join(dir, "failed")) {
		return false, ""
	}
	repo := assemble.NewRepo(os.DirFS(filepath.Join(dir, "repo")))
	script := repo.Read("setup.sh")
	if script == nil {
		return false, ""
	}
	plans := repo.Plans(script)
	if len(plans) == 0 || plans[0].Part != "" {
		return false, ""
	}
	node := plan.Replay(repo, plans[0], plan.Inputs{Release: fixture.Release(t, release)})
	isGuess := slices.ContainsFunc(node.Asked(), func(choice plan.Choice) bool { return choice.Guess })
	if isGuess || len(node.NotChecked)+len(node.Assumptions) > 0 {
		return false, ""
	}
	replayed := map[string]string{}
	for _, nodePath := range node.Below("/etc/containerd") {
		file, _ := node.File(nodePath)
		if file.Unknown != "" || !file.Text.IsKnown() || text.HasPlaceholder(nodePath) {
			return false, ""
		}
		replayed[nodePath[1:]] = file.Text.String()
	}
	return true, cmp.Diff(contents(t, filepath.Join(dir, "node")), replayed)
}

func diff(before, after string, flags ...string) (status int, report string) {
	var out strings.Builder
	args := append([]string{"diff", "--exit-code", "--containerd", release, before, after}, flags...)
	status = cli.Main(args, strings.NewReader(""), &out, &out)
	return status, out.String()
}

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files, top := map[string]string{}, os.DirFS(dir)
	fixture.Must(t, fs.WalkDir(top, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(top, name)
		files[name] = string(data)
		return err
	}))
	return files
}
