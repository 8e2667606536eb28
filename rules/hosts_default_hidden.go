package rules

import (
	"fmt"
	"path"
	"slices"

	"ctrdlint/internal/profile"
	"ctrdlint/internal/registry"
	"ctrdlint/lint"
)

var hostsDefaultHidden = &lint.Rule{
	ID:       "hosts-default-hidden",
	Severity: lint.Note,
	Summary:  "A folder with no hosts.toml hides the mirrors of _default",
	Explanation: "A pull uses one folder only. Any folder for a registry hides `_default`, even one that holds " +
		"just a CA, so that registry is asked directly. That may be meant.",
	Avoid: `certs.d/_default/hosts.toml
certs.d/registry.example.com/ca.crt`,
	Prefer: `certs.d/_default/hosts.toml
certs.d/registry.example.com/hosts.toml`,
	Syntax:   "text",
	Releases: "1.6.17+",
	Run:      checkHostsDefaultHidden,
}

func checkHostsDefaultHidden(pass *lint.Pass) {
	for _, root := range certsOf(pass) {
		at := slices.IndexFunc(root.Folders, func(folder *registry.Folder) bool {
			return folder.Name() == registry.DefaultFolder && folder.UsesHosts() && len(folder.Hosts.Mirrors) > 0
		})
		if at < 0 || !has(pass, profile.ReadsDefaultHostDir) {
			continue
		}
		for _, folder := range root.Folders {
			if folder.Hosts == nil && len(folder.Names) > 0 {
				pass.Report(lint.Finding{
					Message: fmt.Sprintf("the folder %q hides _default, so its pulls skip the mirrors there", folder.Name()),
					Help:    "if they should use the mirrors, give the folder a hosts.toml that lists them",
					Span:    topOf(pass, path.Join(folder.Path, folder.Names[0])), Subject: folder.Name(),
					Related: see(root.Folders[at].Hosts.Mirrors[0].Span, "not used for this registry"),
				})
			}
		}
	}
}
