package report

import (
	"io"

	"ctrdlint/internal/discover"
	"ctrdlint/internal/show"
	"ctrdlint/lint"
)

// jsonSchema rises only if a field changes its meaning. New fields leave it alone.
const jsonSchema = 1

type jsonReport struct {
	Schema   int              `json:"schema"`
	Targets  []jsonTarget     `json:"targets"`
	Findings []JSONFinding    `json:"findings"`
	Skipped  []Skipped        `json:"skipped"`
	Files    []discover.Files `json:"files"`
	Ignored  Ignored          `json:"ignored"`
	Notices  []string         `json:"notices"`
	Summary  jsonSummary      `json:"summary"`
}

type jsonSummary struct {
	NotChecked      int                   `json:"not_checked"`
	UnknownOutcomes int                   `json:"unknown_outcomes"`
	UnknownValues   int                   `json:"unknown_values"`
	Files           map[discover.Fate]int `json:"files"`
}

type jsonTarget struct {
	Name     string   `json:"name"`
	Release  string   `json:"containerd"`
	Outcome  string   `json:"outcome"`
	Why      string   `json:"containerd_reason,omitempty"`
	Hosts    []string `json:"hosts"`
	Handlers []string `json:"handlers"`
	Writers  []string `json:"writers"`
}

// JSONFinding is a finding as every JSON output spells it.
type JSONFinding struct {
	Rule     string   `json:"rule"`
	Severity string   `json:"severity"`
	Message  string   `json:"message"`
	Help     string   `json:"help"`
	Releases []string `json:"containerd"`
	Targets  []string `json:"targets"`
	show.Place
	Label       string        `json:"label,omitempty"`
	When        string        `json:"when,omitempty"`
	Subject     string        `json:"subject,omitempty"`
	Fingerprint string        `json:"fingerprint"`
	Related     []jsonRelated `json:"related"`
	Fix         []jsonEdit    `json:"fix,omitempty"`
}

type jsonRelated struct {
	show.Place
	Lost    string `json:"lost,omitempty"`
	Message string `json:"message"`
}

type jsonEdit struct {
	File  string `json:"file"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  string `json:"text"`
}

func (p *printer) jsonTargets() []jsonTarget {
	targets := make([]jsonTarget, len(p.Targets))
	for i, target := range p.Targets {
		targets[i] = jsonTarget{
			target.Name, target.Release, target.Outcome.String(), target.Why,
			present(target.Hosts), present(target.Handlers), present(target.Writers),
		}
	}
	return targets
}

func (p *printer) json(w io.Writer) error {
	return show.WriteJSON(w, p.show, jsonReport{
		Schema: jsonSchema, Targets: p.jsonTargets(), Files: present(p.Files), Findings: p.jsonFindings(),
		Skipped: present(p.Skipped), Ignored: p.Ignored, Notices: present(p.Notices),
		Summary: jsonSummary{len(p.notChecked()), p.unknownOutcomes(), p.Unknowns, p.fateCounts()},
	})
}

// JSONFindings returns findings worst first, ready to be encoded.
func JSONFindings(findings []lint.Finding, options Options) []JSONFinding {
	return newPrinter(&Report{Findings: Wrap(findings)}, options).jsonFindings()
}

func (p *printer) jsonFindings() []JSONFinding {
	findings := make([]JSONFinding, len(p.Findings))
	for i, fingerprint := range p.fingerprints() {
		finding := &p.Findings[i]
		findings[i] = JSONFinding{
			Rule: finding.Rule, Severity: finding.Severity.String(), Message: finding.Message, Help: finding.Help,
			Releases: present(finding.Releases), Targets: present(finding.Targets), Place: show.PlaceOf(finding.Span),
			Label: finding.Label, When: finding.When, Subject: p.sentence(finding.Subject), Fingerprint: fingerprint,
			Related: make([]jsonRelated, len(finding.Related)),
		}
		for j, related := range finding.Related {
			findings[i].Related[j] = jsonRelated{show.PlaceOf(related.Span), related.Lost, describe(related)}
		}
		for _, edit := range finding.Fix {
			span := edit.Span
			findings[i].Fix = append(findings[i].Fix, jsonEdit{fileName(span), span.Start, span.End, edit.Text})
		}
	}
	return findings
}

// present makes an empty list encode as [], not as null.
func present[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
