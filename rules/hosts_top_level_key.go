package rules

import (
	"fmt"

	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
)

var hostsTopLevelKey = &lint.Rule{
	ID:       "hosts-top-level-key",
	Severity: lint.Note,
	Summary:  "A top-level key of hosts.toml does not apply to the mirrors",
	Explanation: "The keys above the first header apply to `server`, which is tried last. Mirrors inherit none. " +
		"That may be meant, so this is a note.",
	Avoid:    "skip_verify = true\n\n[host.\"https://mirror.example.com\"]",
	Prefer:   "[host.\"https://mirror.example.com\"]\nskip_verify = true",
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.UnknownAuthority},
	Run: func(pass *lint.Pass) {
		for _, folder := range hostsFiles(pass) {
			if folder.Hosts.Invalid != nil {
				continue
			}
			for _, name := range []string{"skip_verify", "ca", "client", "header", "override_path"} {
				key := folder.Hosts.Server.Keys[name]
				if key == nil || key.Value.Scalar == false {
					continue
				}
				for _, mirror := range folder.Hosts.Mirrors {
					hasOwnTrust := mirror.Keys["ca"] != nil || mirror.Keys["skip_verify"] != nil || mirror.URL.Scheme == "http"
					if mirror.Keys[name] == nil && (!hasOwnTrust || name != "ca" && name != "skip_verify") {
						pass.Report(lint.Finding{
							Message: fmt.Sprintf("%s applies to the server only, and not to the mirror %s", name, mirror.URL.Host),
							Span:    key.Span, Subject: name, Related: see(mirror.Span, "the mirror"),
							Help: "if the mirror needs it, write it under the mirror's header",
						})
						break
					}
				}
			}
		}
	},
}
