package report

import (
	"strings"

	"ctrdlint/internal/show"
	"ctrdlint/internal/text"
	"ctrdlint/lint"
)

// github writes workflow commands. A step shows only the first ten of each level, so order matters.
func (p *printer) github() {
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	for i := range p.Findings {
		finding := &p.Findings[i]
		level, span := finding.Severity.String(), text.FirstLine(finding.Span)
		if finding.Severity == lint.Note {
			level = "notice"
		}
		p.printf("::%s file=%s,line=%d,col=%d,endColumn=%d,title=%s::%s\n",
			level, show.Terminal(property.Replace(fileName(span))), span.Line(), span.Column(), end(span).Column(),
			property.Replace("ctrdlint "+finding.Rule), message.Replace(strings.Join(p.plainLines(finding), "\n")))
	}
	for _, line := range append(p.runLines(), p.summary()) {
		p.printf("ctrdlint: %s\n", p.show.Line(line))
	}
}
