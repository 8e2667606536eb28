package report

import (
	"io"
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
func (p *printer) gitlab(w io.Writer) error {
	issues := make([]codeQualityIssue, 0, len(p.Findings)+1)
	for i, fingerprint := range p.fingerprints() {
		finding, issue := &p.Findings[i], codeQualityIssue{}
		issue.Description = show.Terminal(strings.TrimSuffix(p.headline(finding)+"; "+finding.Help, "; "))
		issue.CheckName, issue.Fingerprint, issue.Severity = finding.Rule, fingerprint, gitlabSeverity(finding)
		issue.Location.Path, issue.Location.Lines.Begin = fileName(finding.Span), finding.Span.Line()
		issues = append(issues, issue)
	}
	// The format has no summary, so an entry has to say that the findings are not the whole answer.
	if p.isPartial() && len(p.Targets) > 0 {
		issue := codeQualityIssue{CheckName: "summary", Fingerprint: "ctrdlint-summary", Severity: "info"}
		issue.Description = p.show.Line("ctrdlint: " + p.summary())
		issue.Location.Path, issue.Location.Lines.Begin = p.Targets[0].Name, 1
		issues = append(issues, issue)
	}
	return show.WriteJSON(w, p.show, issues)
}

func gitlabSeverity(finding *Finding) string {
	switch {
	case finding.Severity == lint.Note:
		return "info"
	case finding.Severity == lint.Warning:
		return "minor"
	case finding.Outcome == lint.OK || finding.Outcome == lint.Unknown:
		return "major"
	default:
		return "blocker"
	}
}
