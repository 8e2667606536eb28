package report

import (
	"strings"

	"ctrdlint/internal/show"
	"ctrdlint/lint"
)

type codeQualityIssue struct {
	Description string `json:"description"`
	CheckName   string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

// gitlab writes a Code Quality report.
func (p *printer) gitlab() error {
	issues := make([]codeQualityIssue, len(p.Findings))
	for i, fingerprint := range p.fingerprints() {
		finding, issue := &p.Findings[i], &issues[i]
		issue.Description = show.Terminal(strings.TrimSuffix(p.headline(finding)+"; "+finding.Help, "; "))
		issue.CheckName, issue.Fingerprint, issue.Severity = finding.Rule, fingerprint, gitlabSeverity(finding)
		issue.Location.Path, issue.Location.Lines.Begin = fileName(finding.Span), finding.Span.Line()
	}
	return p.encoded(show.JSON(issues))
}

func gitlabSeverity(finding *Finding) string {
	switch {
	case finding.Severity == lint.Note:
		return "info"
	case finding.Severity == lint.Warning:
		return "minor"
	case finding.Outcome == lint.OK:
		return "major"
	default:
		return "blocker"
	}
}
