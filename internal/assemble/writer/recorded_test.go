package writer

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/text"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// recording is one run of a real program.
type recording struct {
	command, version, containerd string
	fails                        bool
	before                       fstest.MapFS
	after                        map[string]string
}

func readRecording(t *testing.T, name string) recording {
	t.Helper()
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	fields, rec := map[string]string{}, recording{before: fstest.MapFS{}, after: map[string]string{}}
	for _, file := range archive.Files {
		data := string(file.Data)
		if strings.Contains(string(archive.Comment), "unterminated: "+file.Name+"\n") {
			data = strings.TrimSuffix(data, "\n")
		}
		switch side, nodePath, _ := strings.Cut(file.Name, "/"); side {
		case "before":
			rec.before[nodePath] = &fstest.MapFile{Data: []byte(data)}
		case "after":
			rec.after["/"+nodePath] = data
		default:
			fields[side] = strings.TrimSpace(data)
		}
	}
	rec.command, rec.version, rec.containerd = fields["command"], fields["version"], fields["containerd"]
	rec.fails = fields["status"] != "0"
	delete(rec.after, "/etc/docker/daemon.json")
	return rec
}

// replay runs the model of the recorded command, and returns the node's files and whether it failed.
func (rec recording) replay(t rapid.TB) (files map[string]string, fails bool) {
	t.Helper()
	rel := release.Newest()
	if rec.containerd != "" {
		var err error
		if rel, err = release.Parse(rec.containerd); err != nil {
			t.Fatal(err)
		}
	}
	at := (&source.File{Name: "command", Data: []byte(rec.command)}).Line(1)
	node := plan.Replay(&plan.Repo{}, plan.Plan{Run: func(node *plan.Machine) {
		node.Base = rec.before
		if rec.containerd == "" {
			node.Distribution, node.Config = "one that keeps containerd off the PATH", "/other.toml"
		}
		rec.run(node, strings.Fields(rec.command), at)
	}}, plan.Inputs{Release: rel})
	files = map[string]string{}
	stack := node.Stack()
	for _, nodePath := range node.Below("/") {
		if data, err := fs.ReadFile(stack, nodePath[1:]); err == nil {
			files[nodePath] = string(data)
		}
	}
	return files, slices.ContainsFunc(runsOf(node), func(r *run) bool { return r.failure != nil })
}

func (rec recording) run(node *plan.Machine, words []string, at source.Span) {
	var texts []text.Text
	settings := &value{members: map[string]*value{}}
	for _, word := range words {
		name, data, _ := strings.Cut(word, "=")
		texts, settings.members[name] = append(texts, text.Derive(word, at)), scalar(data, at)
	}
	if words[0] == ctk {
		node.InstallPackage(text.Derive("nvidia-container-toolkit="+rec.version+"-1", at), at)
		Command(node, texts, "/", at)
		return
	}
	number, _ := parseVersion(rec.version)
	r := start(node, Install{Name: gpuOperator, At: at})
	r.edit = func(r *run) { configureByVariables(r, number, settings) }
	if words[0] == spegel {
		r = start(node, Install{Name: spegel, At: at, version: scalar(rec.version, at)})
		options := spegelOptions{resolves: true, prepends: settings.get("--prepend-existing").isTrue()}
		for _, word := range words {
			if strings.HasPrefix(word, "http:") {
				options.targets = append(options.targets, word)
			} else if strings.HasPrefix(word, "https:") {
				options.registries = append(options.registries, scalar(word, at))
			}
		}
		r.mirror = &mirror{dir: settings.get("--containerd-registry-config-path")}
		r.edit = func(r *run) { writeMirrors(r, options) }
	}
	r.perform()
}

// normalized takes out what differs between two runs of the real programs: the recorded containerd was built
// without btrfs, and 1.7 prints the files that it has loaded in any order.
func normalized(files map[string]string) map[string]string {
	for nodePath, data := range files {
		blocks := strings.Split(data, "\n\n")
		blocks = slices.DeleteFunc(blocks, func(block string) bool { return strings.Contains(block, "v1.btrfs\"]") })
		lines := strings.Split(strings.Join(blocks, "\n\n"), "\n")
		for i, line := range lines {
			if list, isImports := strings.CutPrefix(line, "imports = ["); isImports && !strings.Contains(list, "*") {
				lines[i] = strings.Join(slices.Sorted(strings.SplitSeq(strings.TrimSuffix(list, "]"), ", ")), " ")
			}
		}
		files[nodePath] = strings.Join(lines, "\n")
	}
	return files
}

func TestRecordings(t *testing.T) {
	names, err := filepath.Glob("../../../fixtures/writers/recorded/*.txtar")
	if err != nil || len(names) == 0 {
		t.Fatalf("no recordings: %v", err)
	}
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			rec := readRecording(t, name)
			files, fails := rec.replay(t)
			if fails != rec.fails {
				t.Errorf("the model fails: %v; the real program: %v", fails, rec.fails)
			}
			if diff := cmp.Diff(normalized(rec.after), normalized(files)); diff != "" {
				t.Errorf("the files differ (-real +model):\n%s", diff)
			}
		})
	}
}
