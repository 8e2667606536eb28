package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/lint"
	"ctrdlint/merge"
	"ctrdlint/merge/source"
)

var expectedValueDiffers = &lint.Rule{
	ID:       "expected-value-differs",
	Severity: lint.Error,
	Summary:  "A key does not have the value that .ctrdlint.toml expects",
	Explanation: "A key under `expect` in .ctrdlint.toml has another value in the merged config, or none. If a " +
		"file writes the expected value, the finding points at where that was lost. A value with a template " +
		"placeholder is unknown, which is a note.",
	Avoid: `# expect = { "runtimes.*.options.SystemdCgroup" = true }
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia.options]
BinaryName = "nvidia-container-runtime"`,
	Prefer: `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { SystemdCgroup = true }

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia]
runtime_type = "io.containerd.runc.v2"
options = { BinaryName = "nvidia-container-runtime", SystemdCgroup = true }`,
	Releases: "all",
	Run: func(pass *lint.Pass) {
		for _, expected := range pass.Target.Expected {
			concerned := keysConcerned(pass, expected.Key)
			if len(concerned) == 0 {
				reportNoSuchKey(pass, expected)
			}
			for _, key := range concerned {
				checkExpected(pass, expected, key)
			}
		}
	},
}

// keysConcerned returns the keys that a pattern is about, whether or not they exist: with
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
			name, ok := profile.Match(value.Key(), head)
			if ok && (value.IsTable() || len(head) == len(pattern)) {
				found = append(found, name.Child(pattern[len(head):]...))
			}
			deeper = append(deeper, value.Members()...)
		}
		if len(found) > 0 {
			return found
		}
		level = deeper
	}
	// These keys are gone from later releases, whose migration gives their values to other keys.
	for _, old := range []merge.Key{keys.BinDir, keys.SchedCore} {
		name, ok := profile.Match(old, pattern)
		if ok {
			return []merge.Key{name}
		}
	}
	return nil
}

func checkExpected(pass *lint.Pass, expected lint.ExpectedValue, key merge.Key) {
	if holdsExpected(pass, key, expected.Data) {
		return
	}
	value := settingsOf(pass).Lookup(key)
	newKey, _ := settingsOf(pass).Profile.Form(key, expected.Data)
	name, want := keys.Short(key), spell(pass, key, expected.Data)
	if len(value.Writes()) == 0 && !slices.Equal(keys.Newest(newKey), keys.Newest(key)) {
		value = pass.Result.Config.Get(newKey...)
	}
	finding := lint.Finding{
		Subject: name, Span: value.Span(), Label: "set here", Help: "set it to " + want + ", or change `expect`",
	}
	got := spell(pass, key, value.Data())
	switch {
	case value.HasPlaceholder():
		finding.Severity, finding.Help = lint.Note, "check the rendered file"
		finding.Message = fmt.Sprintf("%s holds a placeholder, so whether it will be %s is unknown", name, want)
	case value == nil:
		finding.Message = fmt.Sprintf("%s is not set, and %s is expected", name, want)
	case value.Span().IsZero():
		finding.Message = fmt.Sprintf("%s is %s by default, and %s is expected", name, got, want)
	default:
		finding.Message = fmt.Sprintf("%s is %s, and %s is expected", name, got, want)
	}
	if finding.Span.IsZero() {
		finding.Span, finding.Label = cmp.Or(nearestWrittenTable(pass, key), expected.Span), ""
	}
	for _, write := range slices.Backward(lint.Shared(pass, lostByKey)[keys.Newest(key).String()]) {
		if profile.Same(write.Data, expected.Data) {
			blameLoss(&finding, write, name)
			break
		}
	}
	if value.Span().IsZero() {
		allowForUnseen(pass, &finding, key)
	}
	reportExpected(pass, expected, finding)
}

// holdsExpected reports whether the node has a value, under its own key or one that has replaced it.
func holdsExpected(pass *lint.Pass, key merge.Key, data any) bool {
	settings := settingsOf(pass)
	value := settings.Lookup(key)
	if value != nil && profile.Same(value.Data(), data) {
		return true
	}
	newKey, newData := settings.Profile.Form(key, data)
	value = pass.Result.Config.Get(newKey...)
	return value != nil && profile.Same(value.Data(), newData)
}

// nearestWrittenTable returns the header of the table in which a key would be written.
func nearestWrittenTable(pass *lint.Pass, key merge.Key) source.Span {
	const plugin = 2 // The parts of plugins.NAME; a header above that says nothing.
	for at := len(key) - 1; at > plugin; at-- {
		span := settingsOf(pass).Lookup(key[:at]).Span()
		if !span.IsZero() {
			return span
		}
	}
	return source.Span{}
}

func reportNoSuchKey(pass *lint.Pass, expected lint.ExpectedValue) {
	want := spell(pass, expected.Key, expected.Data)
	finding := lint.Finding{
		Message: fmt.Sprintf("no key matches %s, which is expected to be %s", expected.Key, want),
		Help:    "set it, or correct its name: `ctrdlint dump` prints every key",
		Subject: expected.Key.String(), Span: expected.Span,
	}
	for _, write := range slices.Backward(pass.Result.Writes) {
		_, ok := profile.Match(intendedKey(pass, write), expected.Key)
		if ok && isLost(write) {
			blameLoss(&finding, write, keys.Short(write.Key))
			break
		}
	}
	allowForUnseen(pass, &finding, nil)
	reportExpected(pass, expected, finding)
}

func reportExpected(pass *lint.Pass, expected lint.ExpectedValue, finding lint.Finding) {
	finding.AnyValue = true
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
		if isLost(write) {
			name := intendedKey(pass, write).String()
			lost[name] = append(lost[name], write)
		}
	}
	return lost
}
