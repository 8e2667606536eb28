// Package lint runs rules over simulated nodes and gathers their findings.
package lint

import (
	"reflect"

	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// Rule is one check, with its entry in the reference.
type Rule struct {
	ID string
	// Severity is that of a finding for which Run sets none.
	Severity Severity
	// Summary is one line; Explanation says what happens on the node.
	Summary, Explanation string
	// Avoid and Prefer are short examples, in the language named by Syntax; empty means TOML.
	Avoid, Prefer, Syntax string
	// Releases says where the rule applies, such as "1.x".
	Releases string
	// RunsOnPartial lets the rule run when a file could not be read, and values may be missing.
	RunsOnPartial bool
	Run           func(*Pass)
}

// Pass is what a rule sees: one target, simulated on one release.
type Pass struct {
	Target *Target
	Result *merge.Result

	rule     *Rule
	findings []Finding
	shared   map[reflect.Type]any
	err      error
}

// Report records a finding. One with no span is placed at the top of the root file.
func (p *Pass) Report(finding Finding) {
	finding.Rule = p.rule.ID
	finding.Releases = []string{p.Result.Release.String()}
	finding.Targets = []string{p.Target.Name}
	if finding.Severity == 0 {
		finding.Severity = p.rule.Severity
	}
	if finding.Span.IsZero() {
		finding.Span = p.top()
	}
	p.findings = append(p.findings, finding)
}

func (p *Pass) top() source.Span {
	if len(p.Result.Files) > 0 {
		return p.Result.Files[0].Source.Line(1)
	}
	return p.Target.Source(merge.DefaultConfig, nil).Line(1)
}

// Fail ends the check because an input cannot be read. The error must name the file.
func (p *Pass) Fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// Shared computes a value once for all the rules of a pass. The value's type is its identity.
func Shared[T any](p *Pass, compute func(*Pass) T) T {
	id := reflect.TypeFor[T]()
	value, ok := p.shared[id].(T)
	if !ok {
		value = compute(p)
		p.shared[id] = value
	}
	return value
}
