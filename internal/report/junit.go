package report

import (
	"cmp"
	"strings"

	"ctrdlint/internal/show"
	"ctrdlint/lint"
)

// junit writes a test case for each finding, and a passing one for each target that fails on none.
// It does without encoding/xml, which would cost every run its start-up work.
func (p *printer) junit() {
	entities := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")
	escape := func(text string) string { return entities.Replace(show.Terminal(text)) }
	failOn := cmp.Or(p.FailOn, lint.Warning)

	failures, failed := 0, map[string]bool{}
	for i := range p.Findings {
		if finding := &p.Findings[i]; finding.Severity >= failOn {
			failures++
			for _, target := range finding.Targets {
				failed[target] = true
			}
		}
	}
	var passed []node
	for _, target := range p.nodes {
		if !failed[target.name] {
			passed = append(passed, target)
		}
	}

	p.printf("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n")
	p.printf("  <testsuite name=\"ctrdlint\" tests=\"%d\" failures=\"%d\" errors=\"0\" skipped=\"%d\">\n",
		len(p.Findings)+len(passed), failures, len(p.Findings)-failures)
	for i, fingerprint := range p.fingerprints() {
		finding := &p.Findings[i]
		element, file := "skipped", escape(fileName(finding.Span))
		if finding.Severity >= failOn {
			element = `failure type="` + finding.Severity.String() + `"`
		}
		// Viewers merge cases of one name, and follow a name from run to run.
		p.printf("    <testcase classname=\"%s\" name=\"%s %s\" file=\"%s\" line=\"%d\">\n",
			file, escape(finding.Rule), fingerprint[:8], file, finding.Span.Line())
		p.printf("      <%s message=\"%s\">%s: %s</%s>\n    </testcase>\n",
			element, escape(p.headline(finding)), escape(finding.Span.String()),
			entities.Replace(strings.Join(p.plainLines(finding), "\n")), strings.Fields(element)[0])
	}
	for _, target := range passed {
		p.printf("    <testcase classname=\"ctrdlint\" name=\"%s\"/>\n", escape(target.String()))
	}
	p.printf("  </testsuite>\n</testsuites>\n")
}
