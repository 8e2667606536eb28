package diff

import (
	"bytes"
	"cmp"
	"path"
	"slices"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/check"
	"ctrdlint/internal/discover"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/recognize"
	"ctrdlint/internal/show"
	"ctrdlint/internal/text"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// harm returns the findings that no check of one side can make, as each side is sound taken alone.
// Fresh has those that the change is known to bring.
func (s step) harm(after *discover.Set, fresh []lint.Finding) []lint.Finding {
	if s.before == nil {
		return nil
	}
	findings := s.unimported()
	if len(findings) == 0 && !slices.ContainsFunc(fresh, matters) {
		findings = append(uninstalled(s.before, s.after, after), uninstalledHosts(s.before, s.after, after)...)
	}
	return append(findings, s.orphanedClasses(after, fresh)...)
}

// concerns reports whether a finding is about the step's target.
func (s step) concerns(finding lint.Finding) bool {
	return slices.Contains(finding.Targets, s.after.Target.Name)
}

func findingOn(replay *check.Replay, finding lint.Finding) lint.Finding {
	finding.Releases, finding.Targets = []string{replay.Release.String()}, []string{replay.Target.Name}
	return finding
}

// blindSpots returns a warning for what the change keeps the check from telling: a node whose config does not
// load, and a value or an outcome that was known on the base.
func (s step) blindSpots(culprit source.Span) []lint.Finding {
	warning := func(at source.Span, subject, why, help string) lint.Finding {
		return findingOn(s.after, lint.Finding{
			Rule: check.NotChecked.ID, Severity: lint.Warning, Span: cmp.Or(at, s.after.Target.Place()), Subject: subject,
			Message: "this change was not checked, because " + why, Help: help,
		})
	}
	const giveValue = "define the value in the repository, or give it with `vars` in the settings"
	if s.after.Result.Partial && len(s.after.Result.Faults) > 0 && !culprit.IsZero() {
		return []lint.Finding{warning(culprit, "", "a file of the node does not load, here or on the base",
			"run `ctrdlint check` without --base, and fix that file first")}
	}
	if s.before == nil {
		return nil
	}
	var findings []lint.Finding
	for _, change := range Values(s.before.Result, s.after.Result) {
		at := slices.IndexFunc(change.After.Value.Writes(), isUnknown)
		if at >= 0 && change.Before.Data != nil && !slices.ContainsFunc(change.Before.Value.Writes(), isUnknown) {
			name := keys.Short(change.Key)
			findings = append(findings, warning(change.After.Value.Writes()[at].Span.Origin(), name,
				"the value of "+name+" was known on the base, and the files no longer give it", giveValue))
		}
	}
	for _, at := range s.unknownInHostsFiles() {
		findings = append(findings, warning(at, "", "this part of a hosts file was known on the base, and the files no longer give it", giveValue))
	}
	switch {
	case len(findings) > 0:
	case s.after.Outcome == lint.Unknown && s.before.Outcome != lint.Unknown && !s.after.Target.NotInstalled:
		return []lint.Finding{warning(culprit, "", "the files no longer say whether containerd starts", giveValue)}
	case s.after.Result.Partial && !culprit.IsZero():
		return []lint.Finding{warning(culprit, "", "the content of one of the node's files is unknown, here or on the base", giveValue)}
	}
	return findings
}

// unknownInHostsFiles returns, for each hosts file that was wholly known on the base, the first place that no longer is.
func (s step) unknownInHostsFiles() []source.Span {
	var places []source.Span
	was, is := s.before.Variants[0].Built, s.after.Variants[0].Built
	for _, nodePath := range hostsFilesOf(is) {
		old, existed := was.File(nodePath)
		file, _ := is.File(nodePath)
		at := slices.IndexFunc(file.Text, func(piece text.Piece) bool { return piece.Kind == text.Unknown })
		if at >= 0 && existed && old.Unknown == "" && old.Text.IsKnown() {
			places = append(places, cmp.Or(file.Text[at].Span, file.By))
		}
	}
	return places
}

func hostsFilesOf(node *plan.Machine) []string {
	return slices.DeleteFunc(node.ConfigFiles(), func(nodePath string) bool { return path.Base(nodePath) != "hosts.toml" })
}

// uninstalledHosts reports each hosts file of the base that is still in the repository, and on no variant of the node.
func uninstalledHosts(before, after *check.Replay, set *discover.Set) []lint.Finding {
	var findings []lint.Finding
	was := before.Variants[0].Built
	for _, nodePath := range hostsFilesOf(was) {
		old, _ := was.File(nodePath)
		origin := old.Text.Origin()
		if origin.IsZero() || !recognize.IsTOMLName(origin.File.Name) {
			continue // A script's own text goes with its step, which is plain to see.
		}
		installs := func(variant check.Variant) bool {
			return slices.ContainsFunc(variant.Sources(), func(file *source.File) bool { return file.Name == origin.File.Name }) ||
				variant.Built.Exists(nodePath) || len(variant.Built.NotChecked) > 0
		}
		// A template for each item of a list is rightly unused once the list is empty.
		isCopied := len(old.Text) == 1
		if file, err := set.Snapshot().ReadInput(origin.File.Name); err == nil && isCopied && !slices.ContainsFunc(after.Variants, installs) {
			findings = append(findings, findingOn(after, lint.Finding{
				Rule: notImported, Severity: lint.Error, Span: file.Line(origin.Line()),
				Message: "no step installs this file as " + nodePath + " any more, so pulls no longer use it",
				Help:    "install it again, or delete it if it is no longer wanted",
			}))
		}
	}
	return findings
}

func isUnknown(write *merge.Write) bool { return write.Unknown }

// uninstalled reports each file that still holds values which reached a node on the base, and that no step
// installs there any more. After is nil if the target is gone.
func uninstalled(before, after *check.Replay, set *discover.Set) []lint.Finding {
	exists := func(name string) bool {
		_, _, err := set.Snapshot().Locate(name)
		return err == nil
	}
	if !before.Target.IsInstalled() || !slices.ContainsFunc(before.Target.Entries(), exists) {
		return nil // Nothing was seen to install it, or the node is retired with the file that built it.
	}
	var findings []lint.Finding
	for _, lost := range lostByFile(before, after) {
		name := lost[0].Span.Origin().File.Name
		file, err := set.Snapshot().ReadInput(name)
		if err != nil || stillInstalls(after, set, name) {
			continue
		}
		var rows []lint.Related
		for _, write := range lost {
			origin := write.Span.Origin()
			line := bytes.TrimSpace([]byte(origin.File.Line(origin.Line()).Text()))
			if at := bytes.Index(file.Data, line); at >= 0 {
				place := source.Span{File: file, Start: at, End: at + len(line)}
				rows = append(rows, lint.Related{Span: place, Lost: keys.Short(write.Key), Message: "in effect on the base"})
			}
		}
		if len(rows) > 0 {
			findings = append(findings, findingOn(cmp.Or(after, before), lint.Finding{
				Rule: notImported, Severity: lint.Error, Span: rows[0].Span, Related: rows,
				Message: "no step installs these lines where containerd reads them any more, so the node loses " + show.Count(len(rows), "value"),
				Help:    "install them again, or delete them if they are no longer wanted",
			}))
		}
	}
	return findings
}

// strandedHosts reports hosts that a playbook no longer configures, although both it and they are still there.
func strandedHosts(before *check.Replay, hosts []string, set *discover.Set, edits *Edits) []lint.Finding {
	if len(hosts) == 0 {
		return nil
	}
	names := slices.Clone(before.Target.Entries())
	for _, file := range before.Variants[0].Sources() {
		names = append(names, file.Name)
	}
	var files []source.Span
	for _, name := range names {
		if file, err := set.Snapshot().ReadInput(name); err == nil {
			files = append(files, source.Span{File: file, End: len(file.Data)})
		} else if len(files) == 0 {
			return nil // The playbook is gone, which is plain to see.
		}
	}
	at := cmp.Or(edits.first(files), files[0])
	return []lint.Finding{findingOn(before, lint.Finding{
		Rule: notImported, Severity: lint.Warning, Span: at.File.Line(at.Line()), Subject: hosts[0],
		Message: "no play configures containerd on " + show.List(hosts) + " any more, although the inventory still lists it",
		Help:    "check the play's `hosts` and the inventory's groups, or take a retired host out of the inventory",
	})}
}

// lostByFile groups, by their file in the repository, the writes in effect on the base that nothing takes the place of.
func lostByFile(before, after *check.Replay) [][]*merge.Write {
	var writes []*merge.Write
	if after != nil && after.Target.IsInstalled() {
		for _, change := range Values(before.Result, after.Result) {
			if !hasOwn(change.After.Value.Writes()) {
				writes = append(writes, change.Before.Value.Writes()...)
			}
		}
	} else {
		writes = slices.DeleteFunc(slices.Clone(before.Result.Writes), func(write *merge.Write) bool { return write.Fate != merge.InEffect })
	}
	var groups [][]*merge.Write
	index := map[string]int{}
	for _, write := range writes {
		origin := write.Span.Origin()
		if origin.IsZero() || origin.File.Assumed || !hasOwn([]*merge.Write{write}) || write.Key[0] == "version" {
			continue
		}
		at, seen := index[origin.File.Name]
		if !seen {
			at, index[origin.File.Name], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], write)
	}
	return groups
}

// stillInstalls reports whether some variant of a target loads text from a file. For a target that is gone,
// any other that is built from the file will do.
func stillInstalls(after *check.Replay, set *discover.Set, name string) bool {
	if after == nil {
		return slices.ContainsFunc(set.Targets, func(t *discover.Target) bool {
			own, _ := t.DiskPath(t.RootFile())
			return t.IsInstalled() && (t.IsMadeFrom(name) || own == name)
		})
	}
	return after.Target.IsInstalled() && slices.ContainsFunc(after.Variants, func(variant check.Variant) bool {
		return variant.Result.Partial || slices.ContainsFunc(variant.Result.Writes, func(write *merge.Write) bool {
			origin := write.Span.Origin()
			return !origin.IsZero() && origin.File.Name == name
		})
	})
}

// orphanedClasses reports the RuntimeClasses of the repository whose handler the change takes off the node.
func (s step) orphanedClasses(after *discover.Set, fresh []lint.Finding) []lint.Finding {
	const rule = "runtime-class-handler-missing"
	lost := slices.DeleteFunc(slices.Clone(s.before.Handlers), func(name string) bool { return slices.Contains(s.after.Handlers, name) })
	isSaid := func(finding lint.Finding) bool {
		return matters(finding) && (finding.Rule == rule || finding.Outcome != lint.OK)
	}
	if len(lost) == 0 || s.after.Result.Partial || slices.ContainsFunc(fresh, isSaid) {
		return nil
	}
	var findings []lint.Finding
	for _, class := range after.RuntimeClasses(s.after.Target) {
		if handler := class.Handler.Text; slices.Contains(lost, handler) {
			findings = append(findings, findingOn(s.after, lint.Finding{
				Rule: rule, Severity: lint.Error, Span: class.Handler.Span, Subject: class.Name.Text,
				Message: "this change takes the handler " + handler + " off the node, and RuntimeClass " + class.Name.Text + " still names it",
				Help:    "keep the runtime, or delete the RuntimeClass too",
			}))
		}
	}
	return findings
}
