package check

import (
	"strings"
	"testing"

	"ctrdlint/internal/discover"
	"ctrdlint/internal/host"
	"ctrdlint/internal/snapshot"
	"ctrdlint/internal/testing/fixture"
	"ctrdlint/lint"
)

const (
	criConfig = "version = 2\n[plugins.\"io.containerd.grpc.v1.cri\"]\n"
	importAll = "version = 2\nimports = [\"/etc/containerd/conf.d/*.toml\"]\n"
)

func load(tb testing.TB, ws *snapshot.Snapshot, options discover.Options, paths ...string) *discover.Set {
	tb.Helper()
	found, err := discover.Load(tb.Context(), ws, paths, options)
	fixture.Must(tb, err)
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
func loadedFiles(tb testing.TB, found *discover.Set) []string {
	tb.Helper()
	checked, err := Run(found, Options{Rules: everyFile})
	fixture.Must(tb, err)
	return fileNames(checked.Findings)
}

func workspace(tb testing.TB, files fixture.Files) *snapshot.Snapshot {
	tb.Helper()
	return host.At(files.Write(tb), strings.NewReader(criConfig))
}
