package rules

import (
	"ctrdlint/internal/boot"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var baseSpec = &lint.Rule{
	ID:       "base-spec",
	Severity: lint.Error,
	Summary:  "A base_runtime_spec cannot be read",
	Explanation: "CRI reads the spec of every runtime as it starts, used or not, and fails if one is missing or " +
		"is not a valid OCI spec in JSON. Images often make the file later, so a missing one is a note without " +
		"`--complete`.",
	Avoid:    `{"process": {"cwd": "/", "rlimits": [{"type": "RLIMIT_NOFILE", "hard": "65536"}]}}`,
	Prefer:   `{"process": {"cwd": "/", "rlimits": [{"type": "RLIMIT_NOFILE", "hard": 65536}]}}`,
	Syntax:   "json",
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.BadBaseSpec, symptom.NoCRIService, symptom.RuntimeNotRunning},
	Run:      reportsFailures(boot.BaseSpec),
}
