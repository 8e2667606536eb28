package systemd

import (
	"strings"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/nodefs"
	"ctrdlint/merge"
)

func load(texts map[string]string) (*Service, *Files) {
	fsys := fstest.MapFS{}
	for name, text := range texts {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	files := &Files{Node: merge.Node{FS: fsys}, Tree: nodefs.New(fsys)}
	return Load(files, "a.service"), files
}

const (
	unit        = "usr/lib/systemd/system/a.service"
	localDropIn = "etc/systemd/system/a.service.d/"
)

func TestArguments(t *testing.T) {
	for name, test := range map[string]struct {
		files map[string]string
		want  string
		known bool
	}{
		"quotes and continued lines": {map[string]string{
			unit: "[Service]\r\nExecStart=/bin/a --x='1 2' \\\r\n# why\r\n  --y\r\n[Install]\r\nExecStart=/bin/b c\r\n",
		}, "--x=1 2@2 --y@4", true},
		"drop-ins by name, the local one hiding": {map[string]string{
			unit:                    "[Service]\nExecStart=/bin/a $A --b=${B}",
			unit + ".d/20.conf":     "[Service]\nEnvironment=A=hidden",
			unit + ".d/30.conf":     "[Service]\nEnvironment=B=late",
			localDropIn + "20.conf": "[Service]\n\nEnvironment=\"A=1 2\" B=early",
			localDropIn + "40.txt":  "[Service]\nEnvironment=B=never",
		}, "1@3 2@3 --b=late@2", true},
		"a file beats a later Environment": {map[string]string{
			unit:    "[Service]\nEnvironmentFile=-/etc/a\nEnvironment=A=unit\nExecStart=/bin/a $A",
			"etc/a": "# it's set here\nA=\"one\n  two\"\n",
		}, "one@2 two@3", true},
		"a missing file": {map[string]string{
			unit: "[Service]\nEnvironmentFile=-/etc/a\nExecStart=/bin/a x $A",
		}, "x@3", false},
	} {
		service, files := load(test.files)
		arguments, known := service.Arguments()
		var got []string
		for _, word := range arguments {
			got = append(got, word.Text+"@"+strings.TrimPrefix(word.Span.String(), word.Span.File.Name+":"))
		}
		if strings.Join(got, " ") != test.want || known != test.known || files.Err != nil {
			t.Errorf("%s: got %q, known %t, error %v", name, got, known, files.Err)
		}
	}
}

func TestExpansionIsBounded(t *testing.T) {
	service, files := load(map[string]string{
		unit: "[Service]\nEnvironment=A=" + strings.Repeat("x", 100_000) + "\nExecStart=/bin/a" + strings.Repeat(" $A ${A}", 10_000),
	})
	if service.Arguments(); files.Err == nil || !strings.Contains(files.Err.Error(), unit+": expands") {
		t.Errorf("got %v", files.Err)
	}
}

func FuzzWordsStayInTheirFile(f *testing.F) {
	f.Add("EnvironmentFile=/e\nEnvironment='B=1 \\\n2'\nExecStart=/a $A ${B}x \"$B\" --f v", "A=\"1 \\\" '\n2\"\nC='")
	f.Fuzz(func(t *testing.T, lines, environment string) {
		service, _ := load(map[string]string{unit: "[Service]\n" + lines, "e": environment})
		arguments, _ := service.Arguments()
		for _, word := range append(Flags(arguments, "--f"), arguments...) {
			if span := word.Span; span.IsZero() || span.Start > span.End || span.End > len(span.File.Data) {
				t.Fatalf("%q has the span %d-%d", word.Text, span.Start, span.End)
			}
		}
	})
}
