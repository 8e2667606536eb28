package rules

import "ctrdlint/lint"

var kubeRules []*lint.Rule
