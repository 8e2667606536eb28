package rules

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/show"
	"ctrdlint/internal/symptom"
	"ctrdlint/internal/syntax/tomledit"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var notImported = &lint.Rule{
	ID:       "not-imported",
	Severity: lint.Error,
	Summary:  "Nothing imports a drop-in",
	Explanation: "containerd reads only the files that an `imports` line names. From 2.2 its dump prints a default " +
		"`imports` for `conf.d`, but only some patches of 2.3 follow it, and only if the main config file has no " +
		"such line. Before 1.6.29 and 1.7.16 a relative pattern starts at the daemon's working directory. Backups, " +
		"templates and other programs' files are not reported, and a second `config*.toml` beside the main config " +
		"file is a note.",
	Avoid: `# With conf.d/99-gpu.toml beside it
version = 3`,
	Prefer: `version = 3
imports = ["/etc/containerd/conf.d/*.toml"]`,
	Releases: "all",
	Symptoms: []lint.Symptom{
		symptom.NoNetwork, symptom.NoCNIPlugin, symptom.NoRuntime, symptom.SandboxRestarts,
		symptom.NoSandboxImage, symptom.Unauthorized, symptom.AccessDenied, symptom.UnknownAuthority,
		symptom.PlainHTTP,
	},
	Fixes: remedy.By(remedy.AnchorImports, remedy.AddImports),
	Run: func(pass *lint.Pass) {
		// A misspelt or misplaced `imports` is the cause, and has a finding of its own.
		var follows []*merge.Write
		for _, group := range unknownsOf(pass) {
			if group[0].meant[0] == "imports" && group[0].harmful {
				follows = append(follows, group[0].Write)
			}
		}
		var strays []stray
		for _, file := range pass.Result.Strays {
			if isCopiedIn(pass, file) {
				continue
			}
			why := whyStray(pass, file)
			why.Help = cmp.Or(pass.Target.Distribution.ImportsHelp, why.Help)
			why.Follows, why.Lacks, why.AnyValue = follows, merge.Key{"imports"}, true
			strays = append(strays, stray{file, why})
		}
		causeOf := func(each stray) string { return each.why.Help + path.Dir(each.Path) }
		advice := newAdviser(pass)
		for _, group := range groupBy(strays, causeOf) {
			reportStrays(advice, group)
		}
	},
}

// isCopiedIn reports whether a script has put all of a file's text into one that containerd reads.
func isCopiedIn(pass *lint.Pass, part *merge.File) bool {
	return slices.ContainsFunc(pass.Result.Files, func(file *merge.File) bool {
		return file.Source.Assembly != nil && bytes.Contains(file.Source.Data, part.Source.Data)
	})
}

type stray struct {
	*merge.File

	// why holds what the finding says about the cause.
	why lint.Finding
}

func reportStrays(advice *adviser, group []stray) {
	pass := advice.pass
	finding, what := group[0].why, "this file"
	if len(group) > 1 {
		what = "this file or " + show.Count(len(group)-1, "other")
	}
	finding.Message = "containerd never reads " + what + ": " + finding.Message
	finding.Span, finding.Subject = group[0].Source.Line(1), path.Dir(group[0].Path)
	var losses []loss
	for _, file := range group {
		for _, write := range file.Writes {
			if !exposesTCP(pass, write) {
				lost := lossOf(pass, write, write.Key, write.Data)
				lost.harmful = lost.harmful && finding.Severity != lint.Note
				losses = append(losses, lost)
			}
		}
	}
	if finding.Severity == lint.Note {
		pass.Report(finding)
		return
	}
	if len(pass.Result.Files) > 0 && len(harmfulOf(losses)) > 0 {
		advice.try(&finding, pass.Result.Files[0].Source, func(main *tomledit.File) {
			for _, file := range group {
				main.Append(merge.Key{"imports"}, file.Path)
			}
		})
	}
	reportLosses(pass, finding, losses)
}

func whyStray(pass *lint.Pass, file *merge.File) lint.Finding {
	dir, name := path.Dir(file.Path), path.Base(file.Path)
	add := fmt.Sprintf("put `imports = [%q]` above the first table of the main config file", dir+"/*.toml")
	if len(pass.Result.Files) == 0 || !pass.Result.Files[0].ImportedBy.IsZero() {
		help := "create " + merge.DefaultConfig + ", and " + add
		return lint.Finding{Message: "there is no main config file to import it", Help: help}
	}
	root := pass.Result.Files[0]
	for _, entry := range pass.Result.Imports {
		absolute := path.Join(path.Dir(entry.Span.File.Path), entry.Written)
		matches, _ := path.Match(absolute, file.Path)
		if matches && has(pass, profile.GlobsFromWorkingDir) {
			return lint.Finding{
				Message: "this release starts a relative pattern at the daemon's working directory",
				Related: see(entry.Span, "the relative pattern"), Help: fmt.Sprintf("write it as %q", absolute),
			}
		}
	}
	for _, entry := range pass.Result.Imports {
		if path.Dir(entry.Pattern) == dir && strings.Contains(entry.Written, "*") {
			return lint.Finding{
				Message: "its name does not match " + path.Base(entry.Pattern),
				Related: see(entry.Span, "the pattern"), Help: "rename it to match " + path.Base(entry.Pattern),
			}
		}
	}
	finding := lint.Finding{Message: "no imports line names it", Help: add}
	finding.Related = see(root.Source.Line(1), "the main config file")
	switch {
	case dir == path.Dir(root.Path):
		const help = "add %q to the imports of the main config file, unless a daemon is started with it as --config"
		finding.Help = fmt.Sprintf(help, file.Path)
		if imports := pass.Result.Imports; len(imports) > 0 && imports[0].Default {
			finding.Help += fmt.Sprintf("; list %q there too, since that line replaces the default", imports[0].Pattern)
		}
		if strings.HasPrefix(name, "config") || strings.HasPrefix(name, "containerd") {
			finding.Severity = lint.Note
		}
	case len(pass.Result.Imports) > 0 && pass.Result.Imports[0].Default:
		first := pass.Result.Imports[0]
		finding.Message = "the default imports does not cover " + dir
		finding.Help = fmt.Sprintf("move it to %s, or write `imports = [%q, %q]`, since that line replaces the default",
			path.Dir(first.Pattern), first.Pattern, dir+"/*.toml")
	case len(pass.Result.Imports) > 0:
		first := pass.Result.Imports[0]
		finding.Message, finding.Related = "no imports entry covers "+dir, see(first.Span, "what is imported")
		finding.Help = fmt.Sprintf("move it to %s, or add %q to imports", path.Dir(first.Pattern), dir+"/*.toml")
	case pass.Result.Printed().Get("imports").Unused():
		finding.Message = "the default imports that `containerd config dump` prints is not followed by this release"
	}
	return finding
}
