//go:build external

package fix

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
	"ctrdlint/rules"
)

// shared holds public configs, and the script that runs a real containerd on a tree.
const shared = "../../../shared"

// containerd is a real binary.
type containerd string

func binaryOf(t *testing.T, line string) containerd {
	t.Helper()
	dir := os.Getenv("CTRDLINT_ORACLES")
	found, _ := filepath.Glob(filepath.Join(dir, line+".*"))
	if _, err := os.Stat(shared); err != nil || dir == "" || len(found) == 0 {
		t.Skipf("needs ../shared, and containerd %s in $CTRDLINT_ORACLES", line)
	}
	return containerd(must(filepath.Abs(found[len(found)-1]))(t))
}

// ask returns the output of a dump or a boot, and false if containerd refuses the tree.
func (c containerd) ask(t *testing.T, dir, mode string) ([]byte, bool) {
	t.Helper()
	out, err := exec.Command(shared+"/tools/ask-containerd", string(c), dir, mode).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() > 2) {
		t.Fatalf("%s %s: %v", c, mode, err)
	}
	return out, err == nil
}

// dump returns the values that the binary prints, by their newest names; nil if it refuses the tree.
func (c containerd) dump(t *testing.T, dir string) map[string]any {
	t.Helper()
	out, ok := c.ask(t, dir, "dump")
	if !ok {
		return nil
	}
	values := map[string]any{}
	var walk func(*tomldoc.Node, merge.Key)
	walk = func(node *tomldoc.Node, key merge.Key) {
		for _, member := range node.Entries {
			walk(member.Value, key.Child(member.Name))
		}
		if node.Kind == tomldoc.Array && !node.Inline {
			for i, item := range node.Items {
				walk(item, key.Child(strconv.Itoa(i)))
			}
		} else if node.Kind != tomldoc.Table {
			values[keyID(key)] = node.Data()
		}
	}
	walk(must(tomldoc.Parse(&source.File{Data: out}, tomldoc.V24))(t).Root, nil)
	return values
}

// renamed returns the key and value that stand for an old setting on 2.4.
func renamed(old map[string]any, name string) (string, any) {
	key, _ := tomldoc.ParseKey(name)
	data, hasType := old[name], func(table string) bool { return old[runtimeKey("containerd", table, "runtime_type").String()] != "" }
	switch last := key.Last(); {
	case last == "bin_dir":
		return name + "s", []any{data}
	case last == "sched_core" && data == true:
		return merge.Key{"plugins", keys.ShimManager, "env"}.String(), []any{"SCHED_CORE=1"}
	case last == "systemd_cgroup" && data == true && hasType("default_runtime"):
		return handlerKey("default", "options", "SystemdCgroup").String(), data
	case last == "runtime_root" && len(key) == 3 && data != "" && hasType("default_runtime"):
		return handlerKey("default", "options", "Root").String(), data
	case last == "default_runtime_name" && hasType("default_runtime"):
		return name, "default"
	case len(key) > 4 && keys.HandlerOfOldTable(key[3]) != "" && hasType(key[3]):
		return handlerKey(keys.HandlerOfOldTable(key[3]), key[4:]...).String(), data
	case name == "ttrpc.address" || key.HasPrefix(merge.Key{"plugins", keys.TTRPC}) && old[merge.Key{"plugins", keys.TTRPC, "address"}.String()] == "":
		if data = old[merge.Key{"plugins", keys.GRPC, last}.String()]; last == "address" {
			data = fmt.Sprint(data, ".ttrpc")
		}
	}
	return name, data
}

func agree(name string, old, now any) bool {
	oldTime, errOld := time.ParseDuration(fmt.Sprint(old))
	newTime, errNew := time.ParseDuration(fmt.Sprint(now))
	if items, _ := old.([]any); strings.HasSuffix(name, "_plugins") {
		return !slices.ContainsFunc(items, func(item any) bool { return !strings.Contains(fmt.Sprint(now), keys.ShortName(fmt.Sprint(item))) })
	}
	return tomldoc.Equal(old, now) || errOld == nil && errNew == nil && oldTime == newTime || now == nil && tomldoc.IsZero(old) ||
		strings.HasSuffix(name, ".sandboxer") && old == "" && now == "podsandbox"
}

// TestCorpusMigrates holds each value in the real dump of 1.7 against the real dump of 2.4 after migration.
func TestCorpusMigrates(t *testing.T) {
	from, to := binaryOf(t, "1.7"), binaryOf(t, "2.4")
	defaults := from.dump(t, newTree(t, t.TempDir(), filesOf(map[string]string{"etc/containerd/config.toml": "version = 2\n"})).dir)
	migrated, compared := 0, 0
	for _, entry := range must(os.ReadDir(shared + "/corpus"))(t) {
		original := filepath.Join(shared, "corpus", entry.Name())
		if !entry.IsDir() {
			continue
		}
		old := from.dump(t, original)
		if old == nil {
			continue
		}
		migrated++
		_, booted := from.ask(t, original, "boot")
		for _, keep := range []bool{false, true} {
			node := newTree(t, t.TempDir(), os.DirFS(original), "1.7.27")
			migration := must(Migrate(node.load(), Goal{To: fixture.Release(t, "2.4"), KeepDefaults: keep}, Options{Rules: rules.All()}))(t)
			node.write(migration.Files)
			compared += compareDumps(t, entry.Name(), migration.Nodes[0], defaults, old, to.dump(t, node.dir))
			if log, boots := to.ask(t, node.dir, "boot"); booted && !boots {
				t.Errorf("%s does not boot any more:\n%s", entry.Name(), log)
			}
		}
	}
	if t.Logf("%d configs migrate, and %d values agree", migrated, compared); migrated == 0 {
		t.Error("no config loads")
	}
}

func compareDumps(t *testing.T, config string, account Node, defaults, old, now map[string]any) (agreed int) {
	t.Helper()
	listed := map[string]bool{"version": true, "imports": true}
	for _, lost := range account.Lost {
		listed[keyID(lost.Key)] = true
	}
	for _, effect := range slices.Concat(account.Defaults, account.Revived, account.Replaced) {
		listed[effect.Key.String()] = true
	}
	for name := range old {
		newName, data := renamed(old, name)
		isGoneDefault := now[newName] == nil && tomldoc.Equal(defaults[name], old[name])
		if agree(name, data, now[newName]) {
			agreed++
		} else if !listed[name] && !listed[newName] && !isGoneDefault {
			t.Errorf("%s: %s was %v, and is %v", config, name, data, now[newName])
		}
	}
	return agreed
}
