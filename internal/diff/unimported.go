package diff

import (
	"bytes"
	"slices"

	"ctrdlint/internal/check"
	"ctrdlint/internal/keys"
	"ctrdlint/internal/nodefs"
	"ctrdlint/internal/show"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

// notImported is the id of the rule for a file that containerd does not read.
const notImported = "not-imported"

// unimported reports the files that containerd read on the base, that are still on the node, and
// that it no longer reads, if that loses a value. The rule itself looks only where drop-ins usually
// lie, and lets a file pass that may be a backup; the base shows that these are neither.
func (s step) unimported() []lint.Finding {
	if s.before == nil || s.before.Result.Partial || s.after.Result.Partial {
		return nil
	}
	unread := s.unreadFiles()
	if len(unread) == 0 {
		return nil
	}
	wasWritten, _ := s.ledgers()
	lost := map[*merge.Write]string{}
	for _, change := range Values(s.before.Result, s.after.Result) {
		if !wasWritten.lacks(change.After.Value.Writes()) { // Otherwise a new line sets it.
			for _, write := range change.Before.Value.Writes() {
				lost[write] = keys.Short(write.Key)
			}
		}
	}
	var findings []lint.Finding
	for _, file := range unread {
		finding, ok := s.lossIn(file, lost)
		if ok {
			findings = append(findings, finding)
		}
	}
	return findings
}

// unreadFiles returns the files of the base that are no longer read, less those that a rule reports.
func (s step) unreadFiles() []*merge.File {
	known := map[string]bool{}
	for _, file := range s.after.Result.Files {
		known[file.Source.Path] = true
	}
	for _, finding := range s.after.Variants[0].Findings {
		if finding.Rule == notImported && matters(finding) {
			known[finding.Span.File.Path] = true
		}
		for _, related := range finding.Related {
			if finding.Rule == "writer-erases" && matters(finding) && related.Lost != "" {
				known[related.Span.File.Path] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(s.before.Result.Files), func(file *merge.File) bool {
		return known[file.Source.Path] || file.Source.Assumed
	})
}

// lossIn returns the finding for one such file, if it still has some of the lost lines.
func (s step) lossIn(old *merge.File, lost map[*merge.Write]string) (lint.Finding, bool) {
	node := s.after.Variants[0]
	nodePath, data, err := nodefs.New(node.FS).ReadFile(old.Path)
	if err != nil {
		return lint.Finding{}, false
	}
	file := node.Source(nodePath, data)
	var rows []lint.Related
	for _, write := range old.Writes {
		line := []byte(write.Span.Text())
		at := bytes.Index(data, line)
		if lost[write] == "" || at < 0 {
			continue
		}
		origins := check.Origins(spans(source.Span{File: file, Start: at, End: at + len(line)}))
		if len(origins) > 0 {
			rows = append(rows, lint.Related{Span: origins[0], Lost: lost[write], Message: "in effect on the base"})
		}
	}
	if len(rows) == 0 {
		return lint.Finding{}, false
	}
	return lint.Finding{
		Rule: notImported, Severity: lint.Error, Span: rows[0].Span, Related: rows,
		Releases: []string{s.after.Release.String()}, Targets: []string{s.after.Target.Name},
		Message: "containerd no longer reads this file, so the node loses " + show.Count(len(rows), "value"),
		Help:    "import it again, or take it off the node if its values are no longer wanted",
	}, true
}
