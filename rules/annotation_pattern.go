package rules

import (
	"fmt"
	"path"
	"strings"

	"ctrdlint/internal/cri"
	"ctrdlint/lint"
)

var annotationPattern = &lint.Rule{
	ID:       "annotation-pattern",
	Severity: lint.Warning,
	Summary:  "An annotation pattern cannot match",
	Explanation: "`pod_annotations` and `container_annotations` hold shell patterns for the whole key, not regular " +
		"expressions. `*` does not cross `/`, so a lone `*` misses every key with a prefix, which is a note.",
	Avoid: `[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.kata]
runtime_type = "io.containerd.kata.v2"
pod_annotations = ["^io.katacontainers.*$"]`,
	Prefer: `[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.kata]
runtime_type = "io.containerd.kata.v2"
pod_annotations = ["io.katacontainers.*"]`,
	Releases: "all",
	Run: func(pass *lint.Pass) {
		for _, runtime := range settingsOf(pass).Runtimes {
			for _, name := range []string{"pod_annotations", "container_annotations"} {
				list := runtime.Table.Get(name)
				crosses := strings.Contains(strings.Join(list.Strings(), ""), "/")
				for pattern, span := range cri.Items(list) {
					finding := lint.Finding{Span: span, Subject: runtime.Name + " " + name + " " + pattern}
					if why := whyNoMatch(pattern); why != "" {
						finding.Message = fmt.Sprintf("%q matches no annotation: %s", pattern, why)
						finding.Help = `write one shell pattern to an item, such as "example.com/*"`
						pass.Report(finding)
					} else if pattern == "*" && !crosses {
						finding.Severity, finding.Message, finding.Help = lint.Note,
							`"*" matches no annotation that has a / in its key`, `add "*/*"`
						pass.Report(finding)
					}
				}
			}
		}
	},
}

func whyNoMatch(pattern string) string {
	if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
		return "the pattern is malformed"
	}
	if strings.Count(pattern, "/") > 1 {
		return "a key has one / at most"
	}
	if strings.HasPrefix(pattern, ".") || strings.HasSuffix(pattern, "/") || strings.Contains(pattern, "/.") {
		return "a key's name starts and ends with a letter or digit"
	}
	inClass := false
	for _, r := range pattern {
		inClass = r == '[' || inClass && r != ']'
		if !inClass && strings.ContainsRune("^$()|+{}, =:", r) {
			return fmt.Sprintf("%q stands for itself, and no key holds it", r)
		}
	}
	return ""
}
