package edits

import (
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/show"
	"ctrdlint/lint"
)

var matchesTooMuch = &lint.Rule{
	ID:       "edit-matches-too-much",
	Severity: lint.Warning,
	Summary:  "A recipe's pattern also changes a key that it does not name",
	Explanation: "A pattern with no anchor matches inside longer names: `config_path` ends NRI's " +
		"`plugin_config_path`, and `root` ends `runtime_root`. One that names only a value, such as `false`, " +
		"changes every key that has it. " +
		"containerd accepts the result without a word. The same key in several tables is not reported.",
	Avoid:  `sed -i "s|config_path = .*|config_path = '/etc/containerd/certs.d'|" config.toml`,
	Prefer: `sed -i "s|^\( *\)config_path = .*|\1config_path = '/etc/containerd/certs.d'|" config.toml`,
	Syntax: "sh", Releases: "all", RunsOnPartial: true,
	Run: judging(reportExcess),
}

// change is a line whose value an edit has changed.
type change struct {
	plan.Match
	name string
}

func reportExcess(pass *lint.Pass, o *outcome) {
	// An address and the pattern after it may be to blame for one change.
	reported := map[string]bool{}
	for _, group := range o.edits {
		edit := group[0]
		unmeant, help := unmeantChanges(edit)
		unmeant = slices.DeleteFunc(unmeant, func(each change) bool { return !strings.Contains(o.data, each.After) })
		if len(unmeant) == 0 || reported[unmeant[0].After] {
			continue
		}
		reported[unmeant[0].After] = true
		var names []string
		for _, each := range unmeant {
			if !slices.Contains(names, each.name) {
				names = append(names, each.name)
			}
		}
		finding := lint.Finding{
			Span: edit.At, Subject: show.Printer{}.Text(edit.Pattern), Help: help,
			Message: fmt.Sprintf("%s also changes %s: %s becomes %s", quote(pass, edit.Pattern),
				show.ListUpTo(names, 3), quote(pass, unmeant[0].Before), quote(pass, unmeant[0].After)),
		}
		if edit.Assumed {
			finding.Severity = lint.Note
		}
		pass.Report(finding)
	}
}

// unmeantChanges returns the changes of keys that an edit does not mean, with advice.
func unmeantChanges(edit plan.Edit) ([]change, string) {
	var changes []change
	for _, match := range edit.Matches {
		before, isAssignment := assignmentOn(match.Before)
		after, _ := assignmentOn(match.After)
		if isAssignment && match.After != "" && after != before {
			changes = append(changes, change{match, before.name})
		}
	}
	named := namesIn(edit.Pattern)
	var meant []string
	for _, match := range edit.Matches {
		before, _ := assignmentOn(match.Before)
		if slices.Contains(named, before.name) {
			meant = append(meant, before.name)
		}
	}
	if meant != nil {
		return slices.DeleteFunc(changes, func(each change) bool {
			isInside := func(name string) bool { return strings.Contains(each.name, name) }
			return slices.Contains(named, each.name) || !slices.ContainsFunc(meant, isInside)
		}), "anchor the pattern at the start of the key, and end the name with ` =`"
	}
	isBareValue := slices.Contains([]string{"true", "false", "0", ""}, strings.TrimLeft(plain(edit.Pattern), "="))
	isAnother := func(each change) bool { return each.name != changes[0].name }
	if isBareValue && slices.ContainsFunc(changes, isAnother) {
		return changes, "name the key in the pattern"
	}
	return nil, ""
}
