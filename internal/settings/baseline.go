package settings

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/BurntSushi/toml"

	"ctrdlint/internal/snapshot"
	"ctrdlint/lint"
	"ctrdlint/merge/source"
)

// BaselineName is the usual name of a baseline.
const BaselineName = ".ctrdlint-baseline.toml"

const maxBaselineSize = 2 << 20

// Baseline is the stored format. Its keys must keep their meaning.
type Baseline struct {
	Version  int        `toml:"version"`
	Findings []Accepted `toml:"finding"`
}

// Accepted accepts the findings of one identity. It holds no line, so lines may move.
type Accepted struct {
	Rule string `toml:"rule"`
	// File is relative to the baseline's directory.
	File    string `toml:"file"`
	Subject string `toml:"subject,omitempty"`
	// Severity is the worst, and Count the number of places, that is accepted.
	Severity string `toml:"severity"`
	Count    int    `toml:"count"`
	// Targets, if any, are the only ones on which it is accepted.
	Targets list `toml:"targets,omitempty"`
	// Lines are those of containerd on which it is accepted, such as "1.7".
	// With none, Lost and Outcome limit nothing.
	Lines list `toml:"containerd,omitempty"`
	// Lost are the values that it may cost, and Outcome the worst that it may do to the start.
	Lost    list   `toml:"lost,omitempty"`
	Outcome string `toml:"outcome,omitempty"`
	// Texts, if any, are digests of the only lines on which a finding with no subject is accepted.
	Texts list `toml:"texts,omitempty"`

	Span source.Span `toml:"-"`
}

// ReadBaseline reads the baseline at an absolute path.
func ReadBaseline(ws *snapshot.Snapshot, name string) (Baseline, error) {
	var baseline Baseline
	file, err := ws.Read(name, maxBaselineSize)
	if err != nil {
		return baseline, err
	}
	keys, err := decode(file, &baseline)
	if err != nil {
		return baseline, err
	}
	if baseline.Version == 0 {
		return baseline, errors.New(file.Name + ": has no `version`, so it is not a baseline")
	}
	for i := range baseline.Findings {
		entry := &baseline.Findings[i]
		slices.Sort(entry.Targets)
		slices.Sort(entry.Lines)
		slices.Sort(entry.Lost)
		slices.Sort(entry.Texts)
		entry.Span = keys.Get("finding").Items[i].Span
		if !slices.Contains(outcomes(), entry.Outcome) {
			return baseline, ErrorAt(entry.Span, "%w", UnknownName("outcome", entry.Outcome, outcomes()[1:]))
		}
		_, isSeverity := lint.ParseSeverity(entry.Severity)
		if !isSeverity && entry.Severity != "" {
			unknown := UnknownName("severity", entry.Severity, []string{"error", "warning", "note"})
			return baseline, ErrorAt(entry.Span, "%w", unknown)
		}
		if entry.Rule == "" || entry.File == "" || entry.Severity == "" || entry.Count < 1 {
			return baseline, ErrorAt(entry.Span, "a finding needs a `rule`, a `file`, a `severity` and a `count`")
		}
	}
	return baseline, nil
}

// Encode returns the baseline as it is stored, if that can be read back. Errors call it name.
func (b Baseline) Encode(name string) ([]byte, error) {
	const heading = "# Findings that `ctrdlint check` accepts. Rewrite it with `ctrdlint check --write-baseline`.\n"
	text := bytes.NewBufferString(heading)
	encoder := toml.NewEncoder(text)
	encoder.Indent = ""
	if err := encoder.Encode(b); err != nil {
		return nil, err
	}
	if text.Len() > maxBaselineSize {
		const limit = maxBaselineSize >> 20
		return nil, fmt.Errorf("%s: would be larger than the limit of %d MiB; ignore a rule instead", name, limit)
	}
	if _, err := decode(&source.File{Name: name, Data: text.Bytes()}, &Baseline{}); err != nil {
		return nil, fmt.Errorf("the baseline could not be read back, so it was not written: %w", err)
	}
	return text.Bytes(), nil
}

// Identity returns that of the findings that the entry accepts.
func (a Accepted) Identity() lint.Identity {
	return lint.Identity{Rule: a.Rule, File: a.File, Subject: a.Subject}
}

// Equal reports whether two entries accept the same, wherever they stand.
func (a Accepted) Equal(b Accepted) bool {
	return a.Identity() == b.Identity() && a.Severity == b.Severity && a.Count == b.Count && a.Outcome == b.Outcome &&
		slices.Equal(a.Targets, b.Targets) && slices.Equal(a.Lines, b.Lines) && slices.Equal(a.Lost, b.Lost) &&
		slices.Equal(a.Texts, b.Texts)
}

// outcomes are those that an entry may name, mildest first. A good start is left out.
func outcomes() []string {
	return []string{"", lint.Unknown.String(), lint.NoCRI.String(), lint.Exits.String()}
}

// WorseOutcome returns the worse of two entries' outcomes.
func WorseOutcome(a, b string) string {
	if slices.Index(outcomes(), b) > slices.Index(outcomes(), a) {
		return b
	}
	return a
}
