package report

import (
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"ctrdlint/internal/show"
	"ctrdlint/lint"
)

type (
	junitSuites struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		Name     string      `xml:"name,attr"`
		Tests    int         `xml:"tests,attr"`
		Failures int         `xml:"failures,attr"`
		Errors   int         `xml:"errors,attr"`
		Skipped  int         `xml:"skipped,attr"`
		Cases    []junitCase `xml:"testcase"`
		Output   string      `xml:"system-out"`
	}
	junitCase struct {
		Class   string       `xml:"classname,attr"`
		Name    string       `xml:"name,attr"`
		File    string       `xml:"file,attr,omitempty"`
		Line    int          `xml:"line,attr,omitempty"`
		Failure *junitResult `xml:"failure"`
		Skipped *junitResult `xml:"skipped"`
	}
	junitResult struct {
		Type    string `xml:"type,attr,omitempty"`
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

// junit writes a test case for each finding, and one for each target that fails on none.
func (p *printer) junit(w io.Writer) error {
	suite := junitSuite{Name: "ctrdlint", Output: p.show.Line(p.summary())}
	failed := map[string]bool{}
	for i, fingerprint := range p.fingerprints() {
		finding := &p.Findings[i]
		suite.Cases = append(suite.Cases, p.junitCase(finding, fingerprint))
		for _, target := range finding.Targets {
			failed[target] = failed[target] || suite.Cases[i].Failure != nil
		}
	}
	for _, target := range slices.DeleteFunc(slices.Clone(p.nodes), func(n node) bool { return failed[n.name] }) {
		each := junitCase{Class: "ctrdlint", Name: p.show.Line(target.String())}
		if target.isUnknown {
			each.Skipped = &junitResult{Message: "the outcome is unknown"}
		}
		suite.Cases = append(suite.Cases, each)
	}
	for _, each := range suite.Cases {
		suite.Tests++
		if each.Failure != nil {
			suite.Failures++
		} else if each.Skipped != nil {
			suite.Skipped++
		}
	}
	encoded, err := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(encoded)+"\n")
	}
	return err
}

func (p *printer) junitCase(finding *Finding, fingerprint string) junitCase {
	file := show.Terminal(fileName(finding.Span))
	// Viewers merge cases of one name, and follow a name from run to run.
	each := junitCase{Class: file, Name: finding.Rule + " " + fingerprint[:8], File: file, Line: finding.Span.Line()}
	result := &junitResult{
		Message: show.Terminal(p.headline(finding)),
		Text:    show.Terminal(finding.Span.String()) + ": " + strings.Join(p.plainLines(finding), "\n"),
	}
	if finding.Severity >= cmp.Or(p.FailOn, lint.Warning) {
		result.Type, each.Failure = finding.Severity.String(), result
	} else {
		each.Skipped = result
	}
	return each
}
