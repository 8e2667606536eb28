package report

import (
	"strconv"
	"strings"

	"ctrdlint/internal/safetext"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

// Style is a terminal colour or weight.
type Style string

// The styles.
const (
	Bold   Style = "1"
	Red    Style = "1;31"
	Green  Style = "1;32"
	Yellow Style = "1;33"
	Blue   Style = "1;34"
	Cyan   Style = "1;36"
)

// Paint sets text in the style, if colour is on.
func (s Style) Paint(color bool, text string) string {
	if !color || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// StyleOf returns a severity's colour.
func StyleOf(severity lint.Severity) Style {
	switch severity {
	case lint.Note:
		return Cyan
	case lint.Warning:
		return Yellow
	default:
		return Red
	}
}

func (p *printer) text() {
	for i := range p.Findings {
		finding := &p.Findings[i]
		if finding.Severity == lint.Note && !p.ShowNotes {
			continue
		}
		p.printf("%s%s\n%s\n\n",
			StyleOf(finding.Severity).Paint(p.Color, finding.Severity.String()+"["+finding.Rule+"]"),
			Bold.Paint(p.Color, ": "+safetext.Terminal(p.headline(finding))),
			strings.Join(p.body(finding), "\n"))
	}
	for _, line := range append(p.runLines(), p.Notices...) {
		p.printf("%s\n", safetext.Terminal(line))
	}
	hint := " (see --show-notes)"
	if p.ShowNotes {
		hint = ""
	}
	p.printf("%s; %s\n", Bold.Paint(p.Color, p.tally(hint)), safetext.Terminal(p.checked()))
}

// body is what stands under a finding's headline.
func (p *printer) body(finding *Finding) []string {
	number := strconv.Itoa(finding.Span.Line())
	margin := strings.Repeat(" ", len(number)+2)
	bar := margin + Blue.Paint(p.Color, "|")
	var lines []string
	if !finding.Span.IsZero() {
		place := safetext.Terminal(finding.Span.String()) + ":" + strconv.Itoa(finding.Span.Column())
		lines = append(lines, margin[1:]+Blue.Paint(p.Color, "-->")+" "+place)
	}
	if quote, ok := p.excerpt(finding.Span); ok {
		carets := strings.Repeat("^", max(1, safetext.Width(quote.marked))) + " " + safetext.Terminal(finding.Label)
		lines = append(lines, bar,
			Blue.Paint(p.Color, " "+number+" |")+" "+quote.before+quote.marked+quote.after,
			bar+strings.Repeat(" ", 1+safetext.Width(quote.before))+StyleOf(finding.Severity).Paint(p.Color, strings.TrimSpace(carets)))
		if len(finding.Related) > 0 || finding.Help != "" {
			lines = append(lines, bar)
		}
	}
	for _, row := range p.relatedRows(finding) {
		lines = append(lines, margin+row)
	}
	if finding.Help != "" {
		lines = append(lines, margin+Bold.Paint(p.Color, "help:")+" "+safetext.Terminal(finding.Help))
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
		place, remark := shortPlace(related.Span, finding.Span), safetext.Cut(related.Message, maxRemark)
		switch {
		case related.Lost != "" && len(lost) < maxRelated:
			lost = append(lost, []string{safetext.Cut(related.Lost, maxLostName), place, remark})
		case related.Lost == "" && len(others) < maxRelated:
			others = append(others, []string{place, remark})
		default:
			left++
		}
	}
	var rows []string
	for _, row := range Columns(lost) {
		rows = append(rows, StyleOf(finding.Severity).Paint(p.Color, "lost")+"  "+row)
	}
	for _, row := range Columns(others) {
		rows = append(rows, Blue.Paint(p.Color, "see")+"   "+row)
	}
	if left > 0 {
		rows = append(rows, "and "+strconv.Itoa(left)+" more; --format json lists them all")
	}
	return rows
}

// Columns makes rows of cells safe for a terminal and aligns them. A column of empty cells is dropped.
func Columns(rows [][]string) []string {
	lines := make([]string, len(rows))
	for column := 0; len(rows) > 0 && column < len(rows[0]); column++ {
		width := 0
		for _, row := range rows {
			width = max(width, safetext.Width(safetext.Terminal(row[column])))
		}
		for i, row := range rows {
			if width > 0 {
				lines[i] += safetext.Pad(safetext.Terminal(row[column]), width+len("   "))
			}
		}
	}
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return lines
}

// shortPlace names a place from containerd's own folder, if the finding lies in the same one.
func shortPlace(span, finding source.Span) string {
	const folder = "/containerd/"
	name := "/" + fileName(finding)
	if at := strings.LastIndex(name, folder); at >= 0 {
		return strings.TrimPrefix(span.String(), name[1:at+len(folder)])
	}
	return span.String()
}
