package rules

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

var expectedValueDiffers = &lint.Rule{
	ID:       "expected-value-differs",
	Severity: lint.Error,
	Summary:  "A setting does not have the value that the settings expect",
	Explanation: "A key under `expect` in the settings has another value in the merged configuration, or none. If a file writes the expected " +
		"value, the finding points at where that was lost. A value with a template placeholder is unknown, which is a note.",
	Avoid:    "# expect = { \"runtimes.*.options.SystemdCgroup\" = true }\n[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.nvidia.options]\nBinaryName = \"nvidia-container-runtime\"",
	Prefer:   "[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.nvidia.options]\nBinaryName = \"nvidia-container-runtime\"\nSystemdCgroup = true",
	Releases: "all",
	Run: func(pass *lint.Pass) {
		for _, expected := range pass.Target.Expected {
			concerned := keysConcerned(pass, expected.Key)
			if len(concerned) == 0 {
				reportNoSuchSetting(pass, expected)
			}
			for _, key := range concerned {
				checkExpected(pass, expected, key)
			}
		}
	},
}

// keysConcerned returns the settings that a pattern is about, whether or not they exist: with
// `runtimes.*.x`, x of every runtime. Of matches at several depths, the shallowest are meant.
func keysConcerned(pass *lint.Pass, pattern merge.Key) []merge.Key {
	head := pattern
	for at, part := range pattern {
		if strings.Contains(part, "*") && !strings.Contains(pattern[0], "*") {
			head = pattern[:at+1]
		}
	}
	for level := pass.Result.Config.Members(); len(level) > 0; {
		var found []merge.Key
		var deeper []*merge.Value
		for _, value := range level {
			if name, ok := nameEndingIn(value.Key(), head); ok && (value.IsTable() || len(head) == len(pattern)) {
				found = append(found, name.Child(pattern[len(head):]...))
			}
			deeper = append(deeper, value.Members()...)
		}
		if len(found) > 0 {
			return found
		}
		level = deeper
	}
	return nil
}

// nameEndingIn returns the one of a key's names, in any config version, that a pattern is the tail of.
func nameEndingIn(key, pattern merge.Key) (merge.Key, bool) {
	matches := func(name, part string) bool {
		matched, _ := path.Match(part, name)
		return matched || part == name || part == "*"
	}
	for version := keys.NewestVersion; version > 0; version-- {
		if name := keys.In(version, key); len(name) >= len(pattern) && slices.EqualFunc(name[len(name)-len(pattern):], pattern, matches) {
			return name, true
		}
	}
	return nil, false
}

func checkExpected(pass *lint.Pass, expected lint.ExpectedValue, key merge.Key) {
	value := settingsOf(pass).Lookup(key)
	if value != nil && isExpected(value.Data(), expected) {
		return
	}
	name, want := keys.Short(key), spell(pass, key, expected.Data)
	finding := lint.Finding{Subject: name, Span: value.Span(), Label: "set here", Help: "set it to " + want + ", or change `expect`"}
	switch {
	case value.HasPlaceholder():
		finding.Severity, finding.Help = lint.Note, "check the rendered file"
		finding.Message = fmt.Sprintf("%s holds a placeholder, so whether it will be %s is unknown", name, want)
	case value == nil:
		finding.Message = fmt.Sprintf("%s is not set, and %s is expected", name, want)
	case value.Span().IsZero():
		finding.Message = fmt.Sprintf("%s is %s by default, and %s is expected", name, spell(pass, key, value.Data()), want)
	default:
		finding.Message = fmt.Sprintf("%s is %s, and %s is expected", name, spell(pass, key, value.Data()), want)
	}
	if finding.Span.IsZero() {
		finding.Span, finding.Label = cmp.Or(nearestWrittenTable(pass, key), expected.Span), ""
	}
	for _, write := range slices.Backward(lint.Shared(pass, lostByKey)[keys.Newest(key).String()]) {
		if isExpected(write.Data, expected) {
			blameLoss(&finding, write, name)
			break
		}
	}
	reportExpected(pass, expected, finding)
}

func isExpected(data any, expected lint.ExpectedValue) bool {
	whole, isWhole := expected.Data.(int64)
	return tomldoc.Equal(data, expected.Data) || isWhole && tomldoc.Equal(data, float64(whole))
}

// nearestWrittenTable returns the header of the table in which a setting would be written.
func nearestWrittenTable(pass *lint.Pass, key merge.Key) source.Span {
	const plugin = 2 // The parts of plugins.NAME; a header above that says nothing.
	for at := len(key) - 1; at > plugin; at-- {
		if span := settingsOf(pass).Lookup(key[:at]).Span(); !span.IsZero() {
			return span
		}
	}
	return source.Span{}
}

func reportNoSuchSetting(pass *lint.Pass, expected lint.ExpectedValue) {
	finding := lint.Finding{
		Subject: expected.Key.String(), Span: expected.Span, Help: "set it, or mend the key: `ctrdlint dump` prints those that there are",
		Message: fmt.Sprintf("no setting matches %s, which is expected to be %s", expected.Key, spell(pass, expected.Key, expected.Data)),
	}
	for _, write := range slices.Backward(pass.Result.Writes) {
		if _, ok := nameEndingIn(intendedKey(pass, write), expected.Key); ok && write.Fate != merge.InEffect {
			blameLoss(&finding, write, keys.Short(write.Key))
			break
		}
	}
	reportExpected(pass, expected, finding)
}

func reportExpected(pass *lint.Pass, expected lint.ExpectedValue, finding lint.Finding) {
	if finding.Span != expected.Span {
		finding.Related = append(finding.Related, see(expected.Span, "expected here")...)
	}
	pass.Report(finding)
}

// lostWritesByKey has the writes that are not in effect, by the newest name of what they were meant for.
type lostWritesByKey map[string][]*merge.Write

func lostByKey(pass *lint.Pass) lostWritesByKey {
	lost := lostWritesByKey{}
	for _, write := range pass.Result.Writes {
		if write.Fate != merge.InEffect {
			name := intendedKey(pass, write).String()
			lost[name] = append(lost[name], write)
		}
	}
	return lost
}
