package report

import (
	"cmp"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"ctrdlint/internal/show"
	"ctrdlint/internal/text"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

// What GitHub's code scanning accepts.
const (
	maxSARIFResults     = 25_000
	maxSARIFLocations   = 100
	maxSARIFDescription = 1024
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

func (p *printer) sarif(w io.Writer) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	run.Tool.Driver = sarifDriver{Name: "ctrdlint", Version: p.Version, Rules: []sarifRule{}}
	ruleIndex := map[string]int{}
	for i, fingerprint := range p.fingerprints()[:min(len(p.Findings), maxSARIFResults)] {
		finding := &p.Findings[i]
		if _, known := ruleIndex[finding.Rule]; !known {
			ruleIndex[finding.Rule] = len(ruleIndex)
			run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, p.sarifRule(finding))
		}
		result := p.sarifResult(finding)
		result.RuleIndex, result.Fingerprints.Own = ruleIndex[finding.Rule], fingerprint
		run.Results = append(run.Results, result)
	}
	notices := append(p.runLines(), p.summary())
	if dropped := len(p.Findings) - len(run.Results); dropped > 0 {
		notices = append(notices,
			"left out to fit the limit on results: "+show.Count(dropped, "finding")+", the least severe")
	}
	run.Invocations[0].Successful = true
	for _, notice := range notices {
		run.Invocations[0].Notifications = append(run.Invocations[0].Notifications,
			sarifNotification{Level: "note", Message: sarifText{Text: sarifLiteral(p.show.Text(notice))}})
	}
	return show.WriteJSON(w, p.show, sarifLog{Schema: sarifSchema, Version: "2.1.0", Runs: [1]sarifRun{run}})
}

func (p *printer) sarifRule(finding *Finding) sarifRule {
	rule := &lint.Rule{ID: finding.Rule, Severity: finding.Severity}
	if at := slices.IndexFunc(p.Rules, func(known *lint.Rule) bool { return known.ID == finding.Rule }); at >= 0 {
		rule = p.Rules[at]
	}
	summary := cmp.Or(rule.Summary, rule.ID)
	explanation := cmp.Or(rule.Explanation, summary)
	help := sarifText{Text: explanation, Markdown: explanation}
	for _, example := range [][2]string{{"Avoid", rule.Avoid}, {"Prefer", rule.Prefer}} {
		if code := strings.TrimSpace(example[1]); code != "" {
			help.Markdown += "\n\n" + example[0] + ":\n\n" +
				show.Fence(cmp.Or(rule.Syntax, "toml"), strings.Split(code, "\n"))
		}
	}
	described := sarifRule{
		ID: rule.ID, Help: help,
		Short: sarifText{Text: show.Cut(summary, maxSARIFDescription)},
		Full:  sarifText{Text: show.Cut(explanation, maxSARIFDescription)},
	}
	described.Default.Level = cmp.Or(rule.Severity, finding.Severity).String()
	return described
}

func (p *printer) sarifResult(finding *Finding) sarifResult {
	// A pull request shows an alert only if all of its lines are in the diff, so it gets one line.
	result := sarifResult{
		RuleID: finding.Rule, Level: finding.Severity.String(),
		Locations: [1]sarifLocation{{Physical: sarifPlace(text.FirstLine(finding.Span))}},
		Fixes:     sarifFixes(finding),
	}
	escaped := *finding
	escaped.Help, escaped.Related = sarifLiteral(finding.Help), slices.Clone(finding.Related)
	for i, related := range finding.Related[:min(len(finding.Related), maxSARIFLocations)] {
		escaped.Related[i].Lost, escaped.Related[i].Message = sarifLiteral(related.Lost), sarifLiteral(related.Message)
		if !related.Span.IsZero() {
			result.Related = append(result.Related, sarifLocation{
				ID: i + 1, Physical: sarifPlace(text.FirstLine(related.Span)),
				Message: sarifText{Text: describe(escaped.Related[i])},
			})
		}
	}
	lines := details(&escaped, func(i int) string {
		return "[" + sarifLiteral(finding.Related[i].Span.String()) + "](" + strconv.Itoa(i+1) + ")"
	})
	result.Message.Text = strings.Join(slices.Insert(lines, 0, sarifLiteral(p.headline(finding))), "\n")
	return result
}

func sarifFixes(finding *Finding) []sarifFix {
	if len(finding.Fix) == 0 {
		return nil
	}
	fix := sarifFix{Description: sarifText{Text: sarifLiteral(finding.Help)}}
	index := map[string]int{}
	for _, edit := range finding.Fix {
		place := sarifPlace(edit.Span)
		at, known := index[place.Artifact.URI]
		if !known {
			at, index[place.Artifact.URI] = len(fix.Changes), len(fix.Changes)
			fix.Changes = append(fix.Changes, sarifChange{Artifact: place.Artifact})
		}
		fix.Changes[at].Replacements = append(fix.Changes[at].Replacements,
			sarifReplacement{Deleted: place.Region, Inserted: sarifText{Text: edit.Text}})
	}
	return []sarifFix{fix}
}

func sarifPlace(span source.Span) sarifPhysical {
	return sarifPhysical{
		Artifact: sarifArtifact{URI: uri(fileName(span))},
		Region:   sarifRegion{span.Line(), span.Column(), end(span).Line(), end(span).Column()},
	}
}

// sarifLiteral keeps text from being read as a link or a placeholder.
func sarifLiteral(text string) string {
	var literal strings.Builder
	for _, r := range show.Terminal(text) {
		switch r {
		case '[', ']', '\\':
			literal.WriteByte('\\')
		case '{', '}':
			literal.WriteRune(r)
		}
		literal.WriteRune(r)
	}
	return literal.String()
}

// uri spells a path as a relative reference.
func uri(path string) string { return (&url.URL{Path: path}).String() }
