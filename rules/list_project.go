package rules

import "ctrdlint/lint"

var projectRules []*lint.Rule
