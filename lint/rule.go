// Package lint runs rules over simulated nodes and gathers their findings.
//
// Run is the short way in. Below it, Check replays the start of the daemon and then runs each rule. Rules only
// read: none depends on another, on their order or on which are switched off, and the outcome of the start
// depends on none of them. Report is where a finding that rests on an unknown value is dropped, so that no rule
// has to test for that. Rules state evidence, and Grade turns it into a severity.
// Fold joins the findings of several releases and targets.
package lint

import (
	"cmp"
	"reflect"
	"strings"

	"ctrdlint/internal/boot"
	"ctrdlint/internal/cri"
	"ctrdlint/internal/remedy"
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
	// Symptoms are the error messages that its findings cause.
	Symptoms []Symptom
	// Fixes are those of a finding for which Run sets none.
	Fixes []remedy.Fix
	// LinuxOnly leaves the rule out for a config that is written for Windows.
	LinuxOnly bool
	// RunsOnPartial lets the rule run when a file could not be read, and values may be missing.
	RunsOnPartial bool
	Run           func(*Pass)
}

// Pass is what a rule sees: one target, simulated on one release.
type Pass struct {
	Target *Target
	Result *merge.Result
	// Start is how the daemon starts on that result.
	Start *boot.Result

	rule     *Rule
	findings []Finding
	// lacksImport says that the result is that of a node whose import could not be read.
	lacksImport bool
	shared      map[reflect.Type]any
	err         error
}

// Report records a finding, unless it rests on a value that the files do not give. One that text which was not
// read could make up for is Unproven. One with no span is placed at the top of the main config file.
func (p *Pass) Report(finding Finding) {
	finding.Severity = cmp.Or(finding.Severity, p.rule.Severity)
	unless := ""
	switch doubt := p.Start.Config.DoubtOf(finding.evidence(), finding.Lacks); {
	case doubt == cri.RestsOnUnknown:
		return
	case doubt == cri.RestsOnAssumedRoot:
		unless = "the node's own config.toml"
	case doubt == cri.NoDoubt && (!p.lacksImport || finding.Lacks == nil):
	case finding.Severity == Note:
		return
	default:
		unless = "text that was not checked"
	}
	if unless != "" {
		finding.Unproven, finding.Message = true, "unless "+unless+" makes up for it, "+finding.Message
	}
	finding.Rule = p.rule.ID
	finding.Releases = []string{p.Result.Release.String()}
	finding.Targets = []string{p.Target.Name}
	if finding.Fixes == nil {
		finding.Fixes = p.rule.Fixes
	}
	if finding.Span.IsZero() {
		finding.Span = p.top()
	}
	if distribution := &p.Target.Distribution; distribution.regenerates(finding.Span.File) {
		finding.Help = strings.TrimPrefix(finding.Help+"; ", "; ") + "never edit this file, which " + distribution.Name +
			" writes anew at each start: change its template or a drop-in"
	}
	p.findings = append(p.findings, finding)
}

// evidence returns the places whose values the finding rests on.
func (f Finding) evidence() []source.Span {
	if f.AnyValue {
		return nil
	}
	places := []source.Span{f.Span}
	for _, related := range f.Related {
		if related.Lost == "" {
			places = append(places, related.Span)
		}
	}
	return places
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
// It must depend on nothing but the pass, and no rule may change it.
func Shared[T any](p *Pass, compute func(*Pass) T) T {
	id := reflect.TypeFor[T]()
	value, ok := p.shared[id].(T)
	if !ok {
		value = compute(p)
		p.shared[id] = value
	}
	return value
}
