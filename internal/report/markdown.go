package report

import (
	"slices"
	"strings"

	"ctrdlint/internal/show"
	"ctrdlint/lint"
)

// MaxMarkdown is the size in bytes that still fits in a pull request comment.
const MaxMarkdown = 60_000

// Details wraps Markdown in a section that is folded away. The summary must hold no user's text.
func Details(summary, body string) string {
	return "<details><summary>" + summary + "</summary>\n\n" + body + "\n</details>\n\n"
}

func (p *printer) markdown() {
	// reserved is for the notice of what was dropped, and the tags around the notes.
	const reserved = 400
	p.Color = false
	p.printf("### ctrdlint: %s\n\n", p.tally(""))
	footer := p.markdownFooter()
	if silenced := p.silencedLines(); len(silenced) > 0 {
		footer = "**Findings that this change silences**\n\n" + show.Fence("text", silenced) + "\n" + footer
	}
	var notes strings.Builder
	shown, folded := 0, 0
	for ; shown < len(p.Findings); shown++ {
		finding := &p.Findings[shown]
		section := "**" + finding.Severity.String() + "** " + show.Code(finding.Rule) + ": " +
			show.Prose(p.headline(finding)) + "\n\n" + show.Fence("text", p.body(finding)) + "\n"
		if p.out.Len()+notes.Len()+len(section)+len(footer) > MaxMarkdown-reserved {
			break
		}
		if finding.Severity == lint.Note && !p.ShowNotes && !isNotChecked(finding) {
			notes.WriteString(section)
			folded++
		} else {
			p.out.WriteString(section)
		}
	}
	if notes.Len() > 0 {
		p.out.WriteString(Details(show.Count(folded, "note"), notes.String()))
	}
	if dropped := len(p.Findings) - shown; dropped > 0 {
		p.printf("**Left out to fit in a comment: %s, the least severe.** `ctrdlint check` prints them all.\n\n",
			show.Count(dropped, "finding"))
	}
	p.out.WriteString(footer)
}

func (p *printer) markdownFooter() string {
	lines := p.runLines()
	if len(p.nodes) == 1 {
		lines = slices.Insert(lines, 0, p.checked())
	}
	lines = lines[:min(len(lines), 3*maxListed)]
	for i, line := range lines {
		lines[i] = show.Cut(p.show.Line(line), maxRemark)
	}
	return Details("What was checked", show.Fence("text", lines))
}
