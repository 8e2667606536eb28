package report

import (
	"io"
	"strconv"
	"strings"

	"ctrdlint/internal/show"
	"ctrdlint/lint"
)

// StyleOf returns a severity's colour.
func StyleOf(severity lint.Severity) show.Style {
	switch severity {
	case lint.Note:
		return show.Cyan
	case lint.Warning:
		return show.Yellow
	default:
		return show.Red
	}
}

// WriteFindings prints the findings of a report as text, without its summary.
func WriteFindings(w io.Writer, r *Report, options Options) error {
	p := newPrinter(r, options)
	p.findings()
	_, err := p.out.WriteTo(w)
	return err
}

// Reservation ends a sentence about a report with what its check could not tell, or is "".
func (r *Report) Reservation() string {
	if parts := newPrinter(r, Options{}).unknownParts(); len(parts) > 0 {
		return ", as far as they could be checked (" + strings.Join(parts, ", ") + ")"
	}
	return ""
}

func (p *printer) findings() {
	for i := range p.Findings {
		finding := &p.Findings[i]
		if finding.Severity == lint.Note && !p.ShowNotes {
			continue
		}
		p.printf("%s%s\n%s\n\n",
			StyleOf(finding.Severity).Paint(p.Color, finding.Severity.String()+"["+finding.Rule+"]"),
			show.Bold.Paint(p.Color, ": "+show.Terminal(p.headline(finding))),
			strings.Join(p.body(finding), "\n"))
	}
}

func (p *printer) text() {
	p.findings()
	lines := append(p.silencedLines(), p.runLines()...)
	if !p.ShowNotes {
		lines = append(p.notCheckedLines(), lines...)
	}
	for _, line := range lines {
		p.printf("%s\n", p.show.Line(line))
	}
	hint := " (see --show-notes)"
	if p.ShowNotes {
		hint = ""
	}
	p.printf("%s; %s\n", show.Bold.Paint(p.Color, p.tally(hint)), p.show.Line(p.checked()))
}

// body is what stands under a finding's headline.
func (p *printer) body(finding *Finding) []string {
	number := strconv.Itoa(finding.Span.Line())
	margin := strings.Repeat(" ", len(number)+2)
	bar := margin + show.Blue.Paint(p.Color, "|")
	var lines []string
	if !finding.Span.IsZero() {
		place := show.Terminal(finding.Span.String()) + ":" + strconv.Itoa(finding.Span.Column())
		lines = append(lines, margin[1:]+show.Blue.Paint(p.Color, "-->")+" "+place)
	}
	if quote, ok := p.excerpt(finding.Span); ok {
		carets := strings.Repeat("^", max(1, show.Width(quote.marked))) + " " + show.Terminal(finding.Label)
		carets = StyleOf(finding.Severity).Paint(p.Color, strings.TrimSpace(carets))
		lines = append(lines, bar,
			show.Blue.Paint(p.Color, " "+number+" |")+" "+quote.before+quote.marked+quote.after,
			bar+strings.Repeat(" ", 1+show.Width(quote.before))+carets)
		if len(finding.Related) > 0 || finding.Help != "" {
			lines = append(lines, bar)
		}
	}
	for _, row := range p.relatedRows(finding) {
		lines = append(lines, margin+row)
	}
	if finding.Help != "" {
		lines = append(lines, margin+show.Bold.Paint(p.Color, "help:")+" "+show.Terminal(finding.Help))
	}
	return lines
}

// The widths at which the cells of a related row are cut.
const (
	maxLostName = 60
	maxRemark   = 200
)

func (p *printer) relatedRows(finding *Finding) []string {
	var lost, others [][]string
	left := 0
	for _, related := range finding.Related {
		place, remark := show.ShortPlace(related.Span, finding.Span), show.Cut(related.Message, maxRemark)
		switch {
		case related.Lost != "" && len(lost) < maxRelated:
			lost = append(lost, []string{show.Cut(related.Lost, maxLostName), place, remark})
		case related.Lost == "" && len(others) < maxRelated:
			others = append(others, []string{place, remark})
		default:
			left++
		}
	}
	var rows []string
	for _, row := range show.Columns(lost) {
		rows = append(rows, StyleOf(finding.Severity).Paint(p.Color, "lost")+"  "+row)
	}
	for _, row := range show.Columns(others) {
		rows = append(rows, show.Blue.Paint(p.Color, "see")+"   "+row)
	}
	if left > 0 {
		rows = append(rows, show.MoreInJSON(left))
	}
	return rows
}
