package ansible

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/testing/fixture"
)

// recordedEdits has a line for each of some generated edits, with the file that Ansible's own module made.
const recordedEdits = "testdata/recorded/edits.jsonl"

type recordedEdit struct {
	Tasks json.RawMessage `json:"tasks"`
	Want  string          `json:"want"`
}

func TestEditsAsRecorded(t *testing.T) {
	recorded, err := os.ReadFile(recordedEdits)
	fixture.Must(t, err)
	for line := range bytes.Lines(recorded) {
		var edit recordedEdit
		fixture.Must(t, json.Unmarshal(line, &edit))
		node := replayOf(t, repoOf("-- containerd.yml --\n"+string(edit.Tasks)), "containerd.yml", "2.2")
		if got := contentOf(node, plan.DefaultConfig); got != edit.Want {
			t.Errorf("tasks: %s\n got %q\nwant %q", edit.Tasks, got, edit.Want)
		}
	}
}

// The rules tell from these records which search has missed.
func TestWhatAnEditRecords(t *testing.T) {
	const unknown, unmodelled = "unknown: what the task searches for is unknown", "unknown: the regular expression uses a feature"
	for task, want := range map[string]string{
		"lineinfile: {regexp: b, line: x}":                           "b [2]",
		"lineinfile: {regexp: z, line: x}":                           "z [] appended",
		"lineinfile: {regexp: z, line: x, backrefs: true}":           "z []",
		"lineinfile: {regexp: z, line: x, insertafter: a}":           "a [1]",
		"lineinfile: {line: x, insertbefore: z}":                     "z [] appended",
		"lineinfile: {line: x}":                                      "",
		"lineinfile: {regexp: '[ac]', state: absent}":                "[ac] [1 3]",
		"lineinfile: {line: '{{ u }}', state: absent}":               "",
		"lineinfile: {search_string: '{{ u }}', line: x}":            unknown,
		"lineinfile: {regexp: '{{ u }}', line: x}":                   unknown,
		"lineinfile: {regexp: 'a(?=b)', line: x}":                    unmodelled,
		`lineinfile: {regexp: a, line: '\2', backrefs: true}`:        "unknown: the line has an escape",
		"lineinfile: {regexp: '{{ omit }}', insertafter: , line: x}": "",
		"replace: {regexp: b, after: a, before: c}":                  "b [2]",
		"replace: {regexp: b, after: z, before: c}":                  "z []",
		"replace: {regexp: b, after: a, before: z}":                  "z []",
		"replace: {regexp: b, before: z}":                            "z []",
		`replace: {regexp: b, replace: '\2'}`:                        "unknown: the replacement has an escape",
		"blockinfile: {block: x, insertafter: b}":                    "b [2]",
		"blockinfile: {block: x, insertafter: z}":                    "z [] appended",
		"blockinfile: {block: x, insertafter: z, state: absent}":     "",
		"blockinfile: {block: x, insertafter: '(?m)^a'}":             unmodelled,
	} {
		const start = "-- containerd.yml --\n- copy: {dest: /etc/containerd/config.toml, content: \"a\\nb\\nc\\n\"}\n- "
		node := replayOf(t, repoOf(start+task+"\n  args: {path: /etc/containerd/config.toml}\n"), "containerd.yml", "2.2")
		var records []string
		for _, edit := range node.Edits {
			lines := []int{}
			for _, match := range edit.Matches {
				lines = append(lines, match.Line)
			}
			records = append(records, fmt.Sprint(edit.Pattern, " ", lines, map[bool]string{true: " appended"}[edit.Fallback]))
		}
		got := strings.Join(records, "; ")
		if content := contentOf(node, plan.DefaultConfig); strings.HasPrefix(content, "unknown: ") {
			got += content[:min(len(content), max(len(want), len("unknown: ")))]
		}
		if got != want {
			t.Errorf("%s records %q, want %q", task, got, want)
		}
	}
}
