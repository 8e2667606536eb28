package project

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ctrdlint/lint"
)

const (
	criConfig = "version = 2\n[plugins.\"io.containerd.grpc.v1.cri\"]\n"
	importAll = "version = 2\nimports = [\"/etc/containerd/conf.d/*.toml\"]\n"
)

// files maps paths to contents. A content that starts with "-> " makes a link.
type files map[string]string

func (f files) write(tb testing.TB) *Workspace {
	tb.Helper()
	dir, err := filepath.EvalSymlinks(tb.TempDir())
	must(tb, err)
	for name, content := range f {
		file := filepath.Join(dir, name)
		must(tb, os.MkdirAll(filepath.Dir(file), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			must(tb, os.Symlink(target, file))
		} else {
			must(tb, os.WriteFile(file, []byte(content), 0o644))
		}
	}
	return hostAt(dir, strings.NewReader(criConfig))
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func equal[T any](tb testing.TB, got, want T) {
	tb.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		tb.Errorf("(-want +got):\n%s", difference)
	}
}

func load(tb testing.TB, ws *Workspace, options Options, paths ...string) *Project {
	tb.Helper()
	found, err := Load(ws, paths, options)
	must(tb, err)
	return found
}

// everyFile reports each loaded file once.
var everyFile = []*lint.Rule{{
	ID: "every-file", Severity: lint.Warning, RunsOnPartial: true,
	Run: func(pass *lint.Pass) {
		for _, file := range pass.Result.Files {
			pass.Report(lint.Finding{Span: file.Source.Line(1), Subject: "file", Message: "loaded"})
		}
	},
}}

func fileNames(findings []lint.Finding) []string {
	var names []string
	for _, finding := range findings {
		names = append(names, finding.Span.File.Name)
	}
	return names
}

// loadedFiles returns the sorted names of the files that containerd would load.
func loadedFiles(tb testing.TB, found *Project) []string {
	tb.Helper()
	checked, err := found.Check(everyFile)
	must(tb, err)
	return fileNames(checked.Findings)
}
