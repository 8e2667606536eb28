// Package report writes the result of a check for people and for CI systems.
//
// Each sentence is masked and cut once, when the printer is made, and each quoted line is masked
// by the places of its file's secrets. A format then adds only its own escaping.
package report

import (
	"fmt"
	"io"

	"ctrdlint/internal/discover"
	"ctrdlint/internal/secret"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

// Report is everything that one run of `check` has to say.
type Report struct {
	// Version is ctrdlint's own.
	Version  string
	Targets  []Target
	Findings []Finding
	Skipped  []Skipped
	// Files accounts for every file of the directories that were searched.
	Files   []discover.Files
	Ignored Ignored
	// Silenced are the findings that a change silences anew. The help of each says by what, and why.
	Silenced []lint.Finding
	// Notices are sentences about the run itself, such as how to pin a release.
	Notices []string
	// Unknowns is the number of values that the files do not give, which no rule has judged.
	Unknowns int
	// Secrets are the places in the repository from which the assembled files get their secrets: see secret.Origins.
	Secrets []source.Span
	// Rules describe the findings' rules, for the formats that carry a reference.
	Rules []*lint.Rule
}

// Target is one node, checked on one release.
type Target struct {
	Name, Release string
	Outcome       lint.Outcome
	// Why says how the release was chosen, unless a flag or the settings name it.
	Why                      string
	Hosts, Handlers, Writers []string
	// FailsIfSupported says that the release is a guess past its end of life, and that each supported series finds more.
	FailsIfSupported bool
}

// Finding is a folded finding, with the edits that fix it if there are any.
type Finding struct {
	lint.Finding

	Fix []Edit
}

// Edit replaces a span with new text.
type Edit struct {
	Span source.Span
	Text string
}

// Skipped is a file that was left out.
type Skipped struct {
	Path   string `json:"file"`
	Reason string `json:"reason"`
}

// Ignored counts the findings that were left out, by what silenced them.
type Ignored struct {
	Comments int `json:"comments"`
	Settings int `json:"settings"`
	Baseline int `json:"baseline"`
	// Existing are those that the base of `check --base` has too.
	Existing int `json:"existing"`
}

// Options say how a report is shown.
type Options struct {
	Color, ShowNotes, ShowSecrets bool
	// Values are the secrets to mask wherever they stand. It may be nil.
	Values *secret.Set
	// FailOn is the lowest severity that JUnit reports as a failure; zero means lint.Warning.
	FailOn lint.Severity
}

// Wrap returns findings with no fixes.
func Wrap(findings []lint.Finding) []Finding {
	wrapped := make([]Finding, len(findings))
	for i, finding := range findings {
		wrapped[i].Finding = finding
	}
	return wrapped
}

// Formats returns the names that Write accepts, the default first.
func Formats() []string {
	return []string{"text", "json", "github", "sarif", "gitlab", "junit", "markdown"}
}

// Write prints a report in a format, with its findings worst first.
func Write(w io.Writer, format string, r *Report, options Options) error {
	p := newPrinter(r, options)
	switch format {
	case "text":
		p.text()
	case "json":
		return p.json(w)
	case "github":
		p.github()
	case "sarif":
		return p.sarif(w)
	case "gitlab":
		return p.gitlab(w)
	case "junit":
		return p.junit(w)
	case "markdown":
		p.markdown()
	default:
		return fmt.Errorf("unknown format %q", format)
	}
	_, err := p.out.WriteTo(w)
	return err
}

func (p *printer) printf(format string, args ...any) { fmt.Fprintf(&p.out, format, args...) }
