package systemd_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"ctrdlint/internal/nodefiles"
	"ctrdlint/internal/syntax/systemd"
	"ctrdlint/merge"
)

func load(texts map[string]string) (*systemd.Service, *nodefiles.Reader) {
	fsys := fstest.MapFS{}
	for name, text := range texts {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	files := nodefiles.New(merge.Node{FS: fsys})
	return systemd.Load(files, "a.service"), files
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
		"prefixes, a wrapper, specifiers and a glob": {map[string]string{
			unit: "[Service]\nEnvironmentFile=/etc/*.env\nUnsetEnvironment=B\n" +
				"ExecStart=-/usr/bin/env P=/x/a /bin/a %t/x 5%% $$A $A $B",
			"etc/1.env": "A=1\nB=2", "etc/2.env": "A='2' # two",
		}, "/run/x@4 5%@4 $A@4 2#@1 two@1", true},
		"drop-ins for all services, and no hidden ones": {map[string]string{
			unit:                                   "[Service]\nExecStart=/bin/a $A $B",
			"etc/systemd/system/service.d/10.conf": "[Service]\nEnvironment=A=all",
			localDropIn + ".20.conf":               "[Service]\nEnvironment=B=hidden",
		}, "all@2", true},
		"a missing file": {map[string]string{
			unit: "[Service]\nEnvironmentFile=-/etc/a\nExecStart=/bin/a x $A",
		}, "x@3", false},
	} {
		service, files := load(test.files)
		arguments, known := service.Arguments("a")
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
		unit: "[Service]\nEnvironment=A=" + strings.Repeat("x", 100_000) + "\nExecStart=/bin/a" +
			strings.Repeat(" $A ${A}", 10_000),
	})
	if service.Arguments("a"); files.Err == nil || !strings.Contains(files.Err.Error(), unit+": expands") {
		t.Errorf("got %v", files.Err)
	}
}

func FuzzWordsStayInTheirFile(f *testing.F) {
	f.Add("EnvironmentFile=/e\nEnvironment='B=1 \\\n2'\nExecStart=/a $A ${B}x \"$B\" --f v", "A=\"1 \\\" '\n2\"\nC='")
	f.Fuzz(func(t *testing.T, lines, environment string) {
		service, _ := load(map[string]string{unit: "[Service]\n" + lines, "e": environment})
		arguments, _ := service.Arguments("a")
		for _, word := range append(systemd.Flags(arguments, "--f"), arguments...) {
			if span := word.Span; span.IsZero() || span.Start > span.End || span.End > len(span.File.Data) {
				t.Fatalf("%q has the span %d-%d", word.Text, span.Start, span.End)
			}
		}
	})
}
