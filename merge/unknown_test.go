package merge_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/text"
	"ctrdlint/merge"
	"ctrdlint/merge/release"
	"ctrdlint/merge/source"
)

// assembledFS holds a main config file in which each question mark is an unknown text.
type assembledFS struct {
	fstest.MapFS

	root  text.Text
	final bool
}

func (a assembledFS) Facts() nodefs.Facts {
	return nodefs.Facts{Assembly: func(string) source.Assembly { return a.root.Assembly() }, Final: a.final}
}

func assembled(written string) assembledFS {
	place := (&source.File{Name: "template", Data: []byte(written)}).Line(1)
	var root text.Text
	for i, known := range strings.Split(written, "?") {
		if i > 0 {
			root = append(root, text.Placeholder("x", place)...)
		}
		root = append(root, text.Derive(known, place)...)
	}
	root = tomldoc.Fit(root)
	return assembledFS{MapFS: fstest.MapFS{merge.DefaultConfig[1:]: {Data: []byte(root.String())}}, root: root}
}

func simulateOn(t *testing.T, node merge.Node, rel release.Release) *merge.Result {
	t.Helper()
	result, err := merge.Simulate(node, rel)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

const oldCRI = `plugins."io.containerd.grpc.v1.cri"`

func TestUnknownIsNeverAFault(t *testing.T) {
	runc := "[" + oldCRI + ".containerd.runtimes.runc]\nruntime_type = 'io.containerd.runc.v2'\n"
	for _, written := range []string{
		"version = ?\nimports = ?\noom_score = ?\ndisabled_plugins = ?\nrequired_plugins = [?]\n" + runc,
		"?\n" + runc + "options.SystemdCgroup = ?\npod_annotations = ?",
		"version = 2\ngrpc = ?\n? = 1\n[?]\na = 1\n[plugins.?]\nb = 1\n[timeouts]\n? = ?",
		"version = 2\n" + runc + "options = ?\n?\nBinaryName = 'x'",
		"version = 2\n[" + oldCRI + "]\ncontainerd = ?\ncni = ?\nstream_idle_timeout = ?",
		"version = 2\n[plugins]\n'io.containerd.grpc.v1.cri' = ?\n[proxy_plugins.p]\n?",
	} {
		for _, rel := range release.Lines() {
			result := simulateOn(t, merge.Node{FS: assembled(written)}, rel)
			if len(result.Faults) > 0 || result.Partial {
				t.Errorf("%s: %q has the faults %v", rel, written, result.Faults)
			}
			for _, write := range result.Writes {
				if write.Fate != merge.InEffect && write.Fate != merge.Undecided {
					t.Errorf("%s: in %q, %s is %s", rel, written, write.Key, write.Fate)
				}
			}
		}
	}
}

func TestKnownTextBesideUnknownIsJudged(t *testing.T) {
	written := "version = 2\noom_score = '?'\n[debug]\nlevle = ?\n?\nimports = ['/x']"
	result := simulateOn(t, merge.Node{FS: assembled(written)}, release.Newest())
	var fates []merge.Fate
	for _, write := range result.Writes {
		fates = append(fates, write.Fate)
	}
	if got, want := fmt.Sprint(fates, result.UnknownValues()),
		"[in effect rejected unknown key unknown key] 3"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMayHoldMore(t *testing.T) {
	runtimes := merge.Key{"plugins", keys.Runtime, "containerd", "runtimes"}
	for written, want := range map[string][2]bool{
		"root = '?' # ?":                         {false, false},
		"[debug]\n?":                             {true, true},
		"imports = ['/?']":                       {true, true},
		"[" + oldCRI + ".containerd.runtimes.?]": {true, false},
	} {
		result := simulateOn(t, merge.Node{FS: assembled("version = 2\n" + written)}, release.Newest())
		_, handler := result.MayHoldMore(runtimes.Child("kata"))
		_, root := result.MayHoldMore(merge.Key{"root"})
		if got := [2]bool{handler, root}; got != want {
			t.Errorf("%q: got %v, want %v", written, got, want)
		}
	}
}

func TestFinalTextHasNoPlaceholder(t *testing.T) {
	for _, final := range []bool{false, true} {
		files := assembled("root = '${ROOT}'")
		files.final = final
		result := simulateOn(t, merge.Node{FS: files}, release.Newest())
		if result.Config.Get("root").HasPlaceholder() == final || result.IsUnknown("${X}") == final {
			t.Errorf("final is %v, and so is the placeholder", final)
		}
	}
}

func TestFlagBeatsFile(t *testing.T) {
	place := (&source.File{Name: "unit", Data: []byte("--address /b")}).Line(1)
	flags := []merge.Flag{{Name: "address", Value: "/b", Span: place}, {Name: "root"}, {Name: "other", Value: "x"}}
	for _, rel := range release.Lines() {
		result := simulateOn(t, merge.Node{FS: assembled("[grpc]\naddress = '/a'"), Flags: flags}, rel)
		lost, won := result.Writes[0], result.Writes[1]
		if lost.Code != merge.ReasonFlag || lost.Cause != place || result.Config.Get(won.Moved...).Text() != "/b" {
			t.Errorf("%s: the file's write is %+v, the flag's %+v", rel, lost, won)
		}
	}
}
