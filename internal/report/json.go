package report

import (
	"ctrdlint/internal/show"
	"ctrdlint/lint"
)

// jsonSchema rises only if a field changes its meaning. New fields leave it alone.
const jsonSchema = 1

type jsonReport struct {
	Schema   int           `json:"schema"`
	Targets  []jsonTarget  `json:"targets"`
	Findings []JSONFinding `json:"findings"`
	Skipped  []Skipped     `json:"skipped"`
	Ignored  Ignored       `json:"ignored"`
	Notices  []string      `json:"notices"`
}

type jsonTarget struct {
	Name    string `json:"name"`
	Release string `json:"containerd"`
	Outcome string `json:"outcome"`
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

func (p *printer) json() error {
	targets := make([]jsonTarget, len(p.Targets))
	for i, target := range p.Targets {
		targets[i] = jsonTarget{target.Name, target.Release, target.Outcome.String()}
	}
	return p.encoded(show.JSON(jsonReport{
		Schema: jsonSchema, Targets: targets, Findings: p.jsonFindings(),
		Skipped: present(p.Skipped), Ignored: p.Ignored, Notices: present(p.Notices),
	}))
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
			Label: finding.Label, Subject: p.sentence(finding.Subject), Fingerprint: fingerprint,
			Related: make([]jsonRelated, len(finding.Related)),
		}
		for j, related := range finding.Related {
			findings[i].Related[j] = jsonRelated{show.PlaceOf(related.Span), related.Lost, describe(related)}
		}
		for _, edit := range finding.Fix {
			findings[i].Fix = append(findings[i].Fix, jsonEdit{fileName(edit.Span), edit.Span.Start, edit.Span.End, edit.Text})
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
