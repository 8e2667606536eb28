package check

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/settings"
	"ctrdlint/internal/target"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

// severityOff switches a rule off in the settings' [severity] table.
const severityOff = "off"

// silencer applies comments, ignores and severities, and notes which were of use.
type silencer struct {
	set     *target.Set
	ruleIDs []string
	// comments are by file name, then by offset: each run reads a file anew.
	comments map[string]*commentedFile
	scanned  map[*source.File]bool
	used     map[*settings.Ignore]bool
	// partial is set when a file did not parse, so that most rules did not run.
	partial bool
}

type commentedFile struct {
	comments []lint.Suppression
	// byLine has the indexes of the comments that cover a line; those for the whole file are under 0.
	byLine map[int][]int
	used   map[commentUse]bool
	scope  *target.Scope
}

type commentUse struct {
	index int
	rule  string
}

func newSilencer(p *target.Set, rules []*lint.Rule) (*silencer, error) {
	s := &silencer{set: p, comments: map[string]*commentedFile{}, scanned: map[*source.File]bool{}, used: map[*settings.Ignore]bool{}}
	for _, rule := range slices.Concat(rules, Rules()) {
		s.ruleIDs = append(s.ruleIDs, rule.ID)
	}
	for _, scope := range p.Scopes {
		if err := s.validate(scope); err != nil && !p.Workspace().IsSnapshot() {
			return nil, err
		}
	}
	return s, nil
}

func (s *silencer) validate(scope *target.Scope) error {
	for _, each := range settings.EntriesOf(scope.Keys.Get("severity")) {
		if !slices.Contains(s.ruleIDs, each.Name) {
			return settings.ErrorAt(each.Span, "%w", settings.UnknownName("rule", each.Name, s.ruleIDs))
		}
		level := scope.Severity[each.Name]
		if _, ok := lint.ParseSeverity(level); !ok && level != severityOff {
			return settings.ErrorAt(each.Span, "%w", settings.UnknownName("severity", level, []string{"error", "warning", "note", severityOff}))
		}
	}
	for _, ignore := range scope.Ignores {
		if !slices.Contains(s.ruleIDs, ignore.Rule) {
			return settings.ErrorAt(ignore.Span, "%w", settings.UnknownName("rule", ignore.Rule, s.ruleIDs))
		}
	}
	return nil
}

// sort puts each finding of a run among those that count, or those that are ignored.
func (s *silencer) sort(checked *Result, run Replay, result runResult) {
	scope := run.Target.Scope
	s.partial = s.partial || result.partial
	s.register(result.comments, scope)
	for _, file := range run.Target.Manifests {
		s.scan(file, scope)
	}
	for _, finding := range result.findings {
		s.take(checked, scope, finding)
	}
}

// take records a finding as the comments and the settings would have it.
func (s *silencer) take(checked *Result, scope *target.Scope, finding lint.Finding) {
	s.scan(finding.Span.File, scope)
	before := len(checked.Findings)
	if s.byComment(finding) {
		checked.ByComment = append(checked.ByComment, finding)
	} else {
		s.add(checked, scope, finding)
	}
	if len(checked.Findings) == before { // Silencing a cause must not hide that the start fails.
		for _, consequence := range finding.Consequences {
			s.take(checked, scope, consequence)
		}
	}
}

// add records a finding as the settings would have it.
func (s *silencer) add(checked *Result, scope *target.Scope, finding lint.Finding) {
	level := scope.Severity[finding.Rule]
	if severity, ok := lint.ParseSeverity(level); ok {
		finding.Severity = severity
	}
	if s.bySettings(scope, finding) || level == severityOff {
		checked.BySettings = append(checked.BySettings, finding)
	} else {
		checked.Findings = append(checked.Findings, finding)
	}
}

func (s *silencer) scan(file *source.File, scope *target.Scope) {
	if !s.scanned[file] {
		s.scanned[file] = true
		s.register(lint.Suppressions(file), scope)
	}
}

// register takes note of comments, which are in file order, unless their file is known.
func (s *silencer) register(comments []lint.Suppression, scope *target.Scope) {
	for _, comment := range comments {
		file := s.comments[comment.Span.File.Name]
		if file == nil {
			file = &commentedFile{byLine: map[int][]int{}, used: map[commentUse]bool{}, scope: scope}
			s.comments[comment.Span.File.Name] = file
		}
		index := len(file.comments)
		if index > 0 && comment.Span.Start <= file.comments[index-1].Span.Start {
			continue
		}
		file.comments = append(file.comments, comment)
		if s.flaw(comment) == "" {
			for _, line := range comment.Lines {
				file.byLine[line] = append(file.byLine[line], index)
			}
			if len(comment.Lines) == 0 {
				file.byLine[0] = append(file.byLine[0], index)
			}
		}
	}
}

// flaw says why a comment suppresses nothing, or returns "".
func (s *silencer) flaw(comment lint.Suppression) string {
	if len(comment.Rules) == 0 {
		return "it is not `ctrdlint:ignore` or `ctrdlint:ignore-file` followed by a rule"
	}
	for _, rule := range comment.Rules {
		if !slices.Contains(s.ruleIDs, rule) {
			return settings.UnknownName("rule", rule, s.ruleIDs).Error()
		}
	}
	if comment.Reason == "" {
		return "it gives no reason"
	}
	return ""
}

func (s *silencer) byComment(finding lint.Finding) bool {
	file, silenced := s.comments[finding.Span.File.Name], false
	if file == nil {
		return false
	}
	for _, index := range slices.Concat(file.byLine[0], file.byLine[finding.Span.Line()]) {
		if slices.Contains(file.comments[index].Rules, finding.Rule) {
			file.used[commentUse{index, finding.Rule}], silenced = true, true
		}
	}
	return silenced
}

func (s *silencer) bySettings(scope *target.Scope, finding lint.Finding) bool {
	silenced := false
	inFile := func(pattern string) bool {
		return scope.Matches(pattern, path.Join(s.set.Workspace().Dir(), finding.Span.File.Name), finding.Span.File.Path)
	}
	inTarget := func(name string) bool { return slices.Contains(finding.Targets, name) }
	for i := range scope.Ignores {
		if ignore := &scope.Ignores[i]; ignore.Rule == finding.Rule &&
			(ignore.Subject == "" || ignore.Subject == finding.Subject) &&
			(len(ignore.Targets) == 0 || slices.ContainsFunc(ignore.Targets, inTarget)) &&
			(len(ignore.Files) == 0 || slices.ContainsFunc(ignore.Files, inFile)) {
			s.used[ignore], silenced = true, true
		}
	}
	return silenced
}

// reportUnused adds a finding for each comment and ignore that silenced nothing.
func (s *silencer) reportUnused(checked *Result) {
	for _, name := range slices.Sorted(maps.Keys(s.comments)) {
		file := s.comments[name]
		for index, comment := range file.comments {
			if flaw := s.flaw(comment); flaw != "" {
				s.add(checked, file.scope, invalidComment(comment, flaw))
				continue
			}
			for _, rule := range comment.Rules {
				if !file.used[commentUse{index, rule}] {
					s.add(checked, file.scope, s.unused("comment", rule, comment.Span, !file.scope.IsNarrowed()))
				}
			}
		}
	}
	for _, scope := range s.set.Scopes {
		for i, ignore := range scope.Ignores {
			if !s.used[&scope.Ignores[i]] && ignore.Rule != unusedSuppression.ID {
				s.add(checked, scope, s.unused("ignore", ignore.Rule, ignore.Span, scope.Whole))
			}
		}
	}
}

func invalidComment(comment lint.Suppression, flaw string) lint.Finding {
	return lint.Finding{
		Rule: invalidSuppression.ID, Severity: invalidSuppression.Severity, Span: comment.Span, Subject: strings.Join(comment.Rules, ","),
		Message: "this comment suppresses nothing: " + flaw,
		Help:    "write `# ctrdlint:ignore RULE REASON` at the end of the line, or above it",
	}
}

// unused is only a note unless the run saw everything that the suppression could be for.
func (s *silencer) unused(kind, rule string, span source.Span, sawAll bool) lint.Finding {
	finding := lint.Finding{
		Rule: unusedSuppression.ID, Severity: unusedSuppression.Severity, Span: span, Subject: rule,
		Message: fmt.Sprintf("this %s matches no %s finding", kind, rule), Help: "remove it",
	}
	if !sawAll || s.partial {
		finding.Severity = lint.Note
		finding.Help = "remove it, unless it is for a target, release or file that this run left out"
	}
	return finding
}

func (s *silencer) applyBaseline(checked *Result, b *baseline) {
	fresh, accepted, taken := b.split(checked.Findings)
	checked.Findings, checked.ByBaseline = fresh, append(checked.ByBaseline, accepted...)
	if !b.scope.Whole || s.partial {
		return
	}
	for _, each := range b.Findings {
		each.Subject = storable(each.Subject)
		if taken[each.Identity()] != nil {
			continue
		}
		s.add(checked, b.scope, lint.Finding{
			Rule: unusedSuppression.ID, Severity: lint.Note, Span: each.Span, Subject: each.Rule + " " + each.File + " " + each.Subject,
			Message: fmt.Sprintf("the baseline accepts a finding of %s in %s that is gone", each.Rule, each.File),
			Help:    "run `ctrdlint check --write-baseline`, so that it cannot come back unseen",
		})
	}
}

// commentsIn returns the suppressions in the files that a node is made of.
func commentsIn(t *target.Target, main Variant) []lint.Suppression {
	files, scanned := main.Sources(), map[string]bool{}
	for _, file := range slices.Concat(main.Result.Files, main.Result.Strays) {
		scanned[file.Source.Path] = true
		files = append(files, file.Source)
	}
	for _, nodePath := range t.Opened() {
		if !scanned[nodePath] && path.Base(nodePath) == "hosts.toml" {
			_, data, _ := nodefs.New(main.FS).ReadFile(nodePath) // A rule has reported a file that cannot be read.
			files = append(files, main.Source(nodePath, data))
		}
	}
	var found []lint.Suppression
	for _, file := range files {
		if file.Assembly == nil {
			found = append(found, lint.Suppressions(file)...)
		}
	}
	return found
}
