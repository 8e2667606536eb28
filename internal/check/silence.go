package check

import (
	"cmp"
	"path"
	"slices"

	"ctrdlint/internal/discover"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/policy"
	"ctrdlint/internal/settings"
	"ctrdlint/internal/show"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

// severityOff switches a rule off in the settings' [severity] table.
const severityOff = "off"

// silencer applies comments, ignores and severities, and notes which were of use.
type silencer struct {
	set     *discover.Set
	ruleIDs []string
	// comments are by file name, then by offset: each run reads a file anew.
	comments map[string]*commentedFile
	scanned  map[*source.File]bool
	used     map[*settings.Ignore]bool
	// partial is set when a file did not parse, so that most rules did not run.
	partial bool
	// lines are those of containerd that ran.
	lines map[string]bool
	// choseRelease is set when neither a flag nor the settings name some target's release,
	// and mayRunOnOthers when the settings do not.
	choseRelease, mayRunOnOthers bool
}

type commentedFile struct {
	comments []lint.Suppression
	// byLine has the indexes of the comments that cover a line; those for the whole file are under 0.
	byLine map[int][]int
	used   map[commentUse]bool
	scope  *discover.Scope
}

type commentUse struct {
	index int
	rule  string
}

func newSilencer(set *discover.Set, rules []*lint.Rule) (*silencer, error) {
	s := &silencer{
		set: set, comments: map[string]*commentedFile{}, scanned: map[*source.File]bool{},
		used: map[*settings.Ignore]bool{}, lines: map[string]bool{},
	}
	for _, rule := range slices.Concat(rules, Rules()) {
		s.ruleIDs = append(s.ruleIDs, rule.ID)
	}
	for _, scope := range set.Scopes {
		err := s.validate(scope)
		if err != nil && !set.Snapshot().IsCommit() {
			return nil, err
		}
	}
	return s, nil
}

func (s *silencer) validate(scope *discover.Scope) error {
	levels := []string{"error", "warning", "note", severityOff}
	for _, each := range settings.EntriesOf(scope.Keys.Get("severity")) {
		if !slices.Contains(s.ruleIDs, each.Name) {
			return settings.ErrorAt(each.Span, "%w", settings.UnknownName("rule", each.Name, s.ruleIDs))
		}
		if each.Name == policy.Rule.ID {
			return settings.ErrorAt(each.Span, "a policy has no severity to set; make an exception with an [[ignore]]")
		}
		level := scope.Severity[each.Name]
		if !slices.Contains(levels, level) {
			return settings.ErrorAt(each.Span, "%w", settings.UnknownName("severity", level, levels))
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
	s.lines[lineOf(run.Release.String())] = true
	s.choseRelease = s.choseRelease || run.Target.Why != ""
	s.mayRunOnOthers = s.mayRunOnOthers || s.choseRelease || run.Target.Pin.IsZero()
	s.register(result.comments, scope)
	for _, file := range run.Target.Manifests {
		s.scan(file, scope)
	}
	for _, finding := range result.findings {
		s.take(checked, scope, finding)
	}
}

// take records a finding as the comments and the settings would have it.
func (s *silencer) take(checked *Result, scope *discover.Scope, finding lint.Finding) {
	s.scan(finding.Span.File, scope)
	before := len(checked.Findings)
	if reason, silenced := s.byComment(finding); silenced {
		checked.noteReason(finding, "a comment: "+reason)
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
func (s *silencer) add(checked *Result, scope *discover.Scope, finding lint.Finding) {
	level := scope.Severity[finding.Rule]
	severity, isSet := lint.ParseSeverity(level)
	if isSet {
		finding.Severity = severity
	}
	if reason := s.bySettings(scope, finding); reason != "" || level == severityOff {
		checked.noteReason(finding, "the settings: "+cmp.Or(reason, "the rule is switched off"))
		checked.BySettings = append(checked.BySettings, finding)
	} else {
		checked.Findings = append(checked.Findings, finding)
	}
}

func (s *silencer) scan(file *source.File, scope *discover.Scope) {
	if !s.scanned[file] {
		s.scanned[file] = true
		s.register(lint.Suppressions(file), scope)
	}
}

// register takes note of comments, which are in file order, unless their file is known.
func (s *silencer) register(comments []lint.Suppression, scope *discover.Scope) {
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
	if slices.Contains(comment.Rules, policy.Rule.ID) {
		return "only an [[ignore]] in " + settings.FileName + " makes an exception to a policy"
	}
	if comment.Reason == "" {
		return "it gives no reason"
	}
	return ""
}

func (s *silencer) byComment(finding lint.Finding) (reason string, silenced bool) {
	file := s.comments[finding.Span.File.Name]
	if file == nil {
		return "", false
	}
	for _, index := range slices.Concat(file.byLine[0], file.byLine[finding.Span.Line()]) {
		if slices.Contains(file.comments[index].Rules, finding.Rule) {
			file.used[commentUse{index, finding.Rule}], silenced = true, true
			reason = file.comments[index].Reason
		}
	}
	return reason, silenced
}

// bySettings returns the reason of an ignore that covers a finding, or "".
func (s *silencer) bySettings(scope *discover.Scope, finding lint.Finding) string {
	reason := ""
	inFile := func(pattern string) bool {
		file := finding.Span.File
		return scope.Matches(pattern, path.Join(s.set.Snapshot().Dir(), file.Name), file.Path)
	}
	inTarget := func(name string) bool {
		return slices.ContainsFunc(s.set.Meant(name), func(meant string) bool { return slices.Contains(finding.Targets, meant) })
	}
	for i := range scope.Ignores {
		ignore := &scope.Ignores[i]
		if ignore.Rule == finding.Rule &&
			(ignore.Subject == "" || show.Unknowns(ignore.Subject) == show.Unknowns(finding.Subject)) &&
			(len(ignore.Targets) == 0 || slices.ContainsFunc(ignore.Targets, inTarget)) &&
			(len(ignore.Files) == 0 || slices.ContainsFunc(ignore.Files, inFile)) {
			s.used[ignore], reason = true, ignore.Reason
		}
	}
	return reason
}

// commentsIn returns the suppressions in the files that a node is made of.
func commentsIn(t *discover.Target, main Variant) []lint.Suppression {
	files, scanned := main.Sources(), map[string]bool{}
	for _, file := range slices.Concat(main.Result.Files, main.Result.Strays) {
		scanned[file.Source.Path] = true
		files = append(files, file.Source)
	}
	for _, nodePath := range t.Opened() {
		if !scanned[nodePath] && path.Base(nodePath) == "hosts.toml" {
			_, data, _ := nodefs.New(main.FS).ReadFile(nodePath) // A rule reports one that cannot be read.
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
