package rules

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/opencontainers/runtime-spec/specs-go"

	"ctrdlint/internal/text"
	"ctrdlint/lint"
)

var baseSpecContent = &lint.Rule{
	ID:       "base-spec-content",
	Severity: lint.Error,
	Summary:  "A base_runtime_spec breaks or limits every container",
	Explanation: "The file replaces containerd's default spec whole; it is not laid over it. Without " +
		"`process.cwd`, runc refuses each container whose image sets no working directory. The output of `ctr oci " +
		"spec` caps open files at 1024, where containers would otherwise inherit the daemon's limit; that is a " +
		"note.",
	Avoid:     `{"process": {"rlimits": [{"type": "RLIMIT_NOFILE", "hard": 65536, "soft": 65536}]}}`,
	Prefer:    `ctr oci spec | jq '.process.rlimits[0] += {hard: 65536, soft: 65536}'`,
	Syntax:    "text",
	Releases:  "all",
	LinuxOnly: true,
	Run:       checkBaseSpecContent,
}

func checkBaseSpecContent(pass *lint.Pass) {
	if !usesCRI(pass) {
		return
	}
	const stockLimit = 1024
	isStock := func(limit specs.POSIXRlimit) bool { return limit.Type == "RLIMIT_NOFILE" && limit.Hard == stockLimit }
	for _, runtime := range settingsOf(pass).Runtimes {
		name := runtime.Table.Get("base_runtime_spec")
		if name.Text() == "" {
			continue
		}
		var spec specs.Spec
		file := filesOf(pass).Read(name.Text()) // base-spec reports a file that cannot be read or decoded.
		if file == nil || text.HasPlaceholder(string(file.Data)) ||
			json.NewDecoder(bytes.NewReader(file.Data)).Decode(&spec) != nil {
			continue
		}
		switch {
		case spec.Process == nil || spec.Process.Cwd == "":
			const problem = "has no process.cwd, so containers fail unless their image sets a working directory"
			finding := about(pass, name, problem, "start from the whole output of `ctr oci spec`")
			finding.Related = see(file.Line(1), "the spec")
			reportPods(pass, lint.PodEffect{Step: lint.StartContainer, Reach: lint.HandlerPods}, finding)
		case slices.ContainsFunc(spec.Process.Rlimits, isStock):
			finding := about(pass, name, "limits every container to 1024 open files",
				"raise RLIMIT_NOFILE in it, or delete its rlimits")
			finding.Severity, finding.Related = lint.Note, see(file.Line(1), "the spec")
			pass.Report(finding)
		}
	}
}
