package rules

import (
	"path"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/symptom"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var deprecated = &lint.Rule{
	ID:       "deprecated",
	Severity: lint.Note,
	Summary:  "A key still works, but containerd has deprecated it",
	Explanation: "`ctrdlint releases RELEASE` lists the keys, and the release that drops each. Empty and default " +
		"values are not reported.",
	Avoid: `[plugins."io.containerd.grpc.v1.cri".registry.mirrors."docker.io"]
endpoint = ["https://mirror.example.com"]`,
	Prefer: `[plugins."io.containerd.grpc.v1.cri".registry]
config_path = "/etc/containerd/certs.d"`,
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.DeprecatedKey},
	Run: func(pass *lint.Pass) {
		seen := map[*profile.Deprecation]bool{}
		for _, write := range pass.Result.Writes {
			if write.Fate != merge.InEffect || write.Data != false && tomldoc.IsZero(write.Data) {
				continue
			}
			// A distribution makes these tables from its own file, in which the user has done nothing wrong.
			mirrors, origin := pass.Target.Distribution.Mirrors, write.Span.Origin()
			if mirrors != "" && !origin.IsZero() && path.Base(mirrors) == path.Base(origin.File.Name) {
				continue
			}
			newest := keys.Newest(write.Moved)
			deprecation, length := profile.DeprecationOf(newest)
			if deprecation == nil || seen[deprecation] || !has(pass, deprecation.Deprecated) {
				continue
			}
			field := settingsOf(pass).Profile.Root.At(write.Moved)
			if field != nil && profile.Same(field.Default, write.Data) {
				continue
			}
			seen[deprecation] = true
			message := keys.Short(newest[:length]) + " is deprecated"
			if deprecation.Removed != "" {
				message += ", and ignored by containerd " + string(deprecation.Removed)
			}
			pass.Report(lint.Finding{
				Message: message, Help: deprecation.Instead,
				Span: write.Span, Subject: deprecation.Key, Writes: []*merge.Write{write}, AnyValue: true,
			})
		}
	},
}
