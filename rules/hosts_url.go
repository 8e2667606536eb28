package rules

import (
	"slices"
	"strings"

	"ctrdlint/internal/registry"
	"ctrdlint/lint"
)

var hostsURL = &lint.Rule{
	ID:       "hosts-url",
	Severity: lint.Error,
	Summary:  "An address in hosts.toml leads to no registry API",
	Explanation: "containerd adds `/v2` to a path that does not end in it, unless `override_path` is set. It adds " +
		"no scheme to a name that starts with `http`. `docker.io` becomes `registry-1.docker.io` only where " +
		"`server` is left out. At least one host must have both the `pull` and the `resolve` capability.",
	Avoid:    "[host.\"https://mirror.example.com/v2/cache\"]",
	Prefer:   "[host.\"https://mirror.example.com/v2/cache\"]\noverride_path = true",
	Releases: "all",
	Run: func(pass *lint.Pass) {
		for _, folder := range hostsFiles(pass) {
			hosts := folder.Hosts
			if hosts.Invalid != nil && !hosts.NoHostTable {
				continue
			}
			mirrorResolves := slices.ContainsFunc(hosts.Mirrors, (*registry.Entry).Resolves)
			for _, entry := range hosts.Entries() {
				if finding := checkAddress(pass, entry); finding.Message != "" && !entry.IsUnknown {
					if entry == hosts.Server && mirrorResolves {
						finding.Severity = lint.Warning
					}
					pass.Report(finding)
				}
			}
			reportPullFaults(pass, pullerOf(pass).FaultsOf(folder), registry.NoResolver, registry.NoPuller)
		}
	},
}

func checkAddress(pass *lint.Pass, entry *registry.Entry) lint.Finding {
	finding, address := lint.Finding{Span: entry.Span, Subject: entry.URL.Host, Pod: atPull}, entry.URL
	overrides := entry.Flag("override_path")
	switch {
	case entry.Written == "":
	case address.Host == "" || address.Scheme != "http" && address.Scheme != "https" ||
		strings.HasSuffix(address.Host, ":"):
		finding.Message = spell(pass, nil, entry.Written) + " is not a valid HTTP address to containerd"
		finding.Help = "start it with https:// or http://"
	case address.Host == registry.DockerHub || address.Host == "hub.docker.com":
		finding.Message = address.Host + " is Docker's website, so pulls that reach it fail"
		finding.Help = "write https://" + registry.DockerHubAPI
	case !overrides && strings.Contains(address.Path, "/v2/"):
		finding.Message = "containerd adds a second /v2 to this path, and asks for " + address.Path
		finding.Help = "add override_path = true"
	case overrides && strings.Trim(address.Path, "/") == "":
		finding.Message = "with override_path containerd adds no /v2, and this address has no path"
		finding.Help = "delete override_path"
	}
	return finding
}
