package rules

import "ctrdlint/lint"

// projectRules hold a node to what its settings ask of it.
var projectRules = []*lint.Rule{requiredHandlerMissing, expectedValueDiffers, ownerOverride}
