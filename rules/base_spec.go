package rules

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/opencontainers/runtime-spec/specs-go"

	"ctrdlint/internal/keys"
	"ctrdlint/lint"
)

var baseSpec = &lint.Rule{
	ID:       "base-spec",
	Severity: lint.Error,
	Summary:  "A base_runtime_spec cannot be read",
	Explanation: "CRI reads the spec of every runtime as it starts, used or not, and fails if one is missing or is no OCI spec in JSON. " +
		"Images often make the file later, so a missing one is a note without `--complete`.",
	Avoid:    "{\"process\": {\"rlimits\": [{\"type\": \"RLIMIT_NOFILE\", \"hard\": \"65536\"}]}}",
	Prefer:   "{\"process\": {\"rlimits\": [{\"type\": \"RLIMIT_NOFILE\", \"hard\": 65536}]}}",
	Syntax:   "json",
	Releases: "all",
	Run: func(pass *lint.Pass) {
		seen := map[string]bool{"": true}
		for _, runtime := range settingsOf(pass).Runtimes {
			spec := runtime.Table.Get("base_runtime_spec")
			if seen[spec.Text()] || !usesCRI(pass) {
				continue
			}
			seen[spec.Text()] = true
			file := openNamed(pass, spec.Text(), whyNoSpec)
			if finding := about(pass, spec, file.problem, "`ctr oci spec` prints a spec to start from"); file.absent {
				noteAbsent(pass, finding, spec.Text(), "CRI does not start")
			} else if file.problem != "" {
				failPlugin(pass, criPart(pass, keys.Runtime), finding)
			}
		}
	},
}

func whyNoSpec(data []byte) string {
	err := json.NewDecoder(bytes.NewReader(data)).Decode(&specs.Spec{})
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return "is no OCI spec: it has the wrong type at ." + mistyped.Field
	} else if err != nil {
		return "is not valid JSON: " + err.Error()
	}
	return ""
}
