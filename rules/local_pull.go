package rules

import (
	"ctrdlint/internal/keys"
	"ctrdlint/lint"
)

var localPull = &lint.Rule{
	ID:       "local-pull",
	Severity: lint.Note,
	Summary:  "A key switches pulls from the transfer service to local pull",
	Explanation: "CRI falls back when it meets a key that the transfer service cannot honour: inline registry " +
		"tables, snapshot annotations, `discard_unpacked_layers`, `image_pull_with_sync_fs`, or any " +
		"`max_concurrent_downloads` but 3. The transfer plugin's keys and image verifiers then do not apply to its " +
		"pulls. Where the node has a verifier, `image-verifier-bypassed` reports instead.",
	Avoid:    "[plugins.\"io.containerd.cri.v1.images\"]\nmax_concurrent_downloads = 8",
	Prefer:   "[plugins.\"io.containerd.transfer.v1.local\"]\nmax_concurrent_downloads = 8",
	Releases: "2.1+",
	Run: func(pass *lint.Pass) {
		causes := pullerOf(pass).LocalBecause
		if verifiers, _ := pullerOf(pass).Verifiers(); len(causes) == 0 || !usesCRI(pass) || verifiers != nil {
			return
		}
		finding := lint.Finding{
			Message: keys.Short(causes[0].Key()) + " makes CRI pull locally, and not through the transfer service",
			Span:    causes[0].Span(), Help: "if that is meant, say so with use_local_image_pull = true",
		}
		for _, other := range causes[1:] {
			finding.Related = append(finding.Related, see(other.Span(), "this makes CRI pull locally too")...)
		}
		pass.Report(finding)
	},
}
