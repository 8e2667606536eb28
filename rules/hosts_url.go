package rules

import (
	"slices"
	"strings"

	"ctrdlint/internal/registry"
	"ctrdlint/internal/remedy"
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
	Fixes:    remedy.By(remedy.UseDockerHubServer, remedy.OverridePath),
	Run: func(pass *lint.Pass) {
		for _, folder := range hostsFiles(pass) {
			hosts := folder.Hosts
			if hosts.Invalid != nil && !hosts.NoHostTable {
				continue
			}
			reportAddresses(pass, hosts)
			reportPullFaults(pass, pullerOf(pass).FaultsOf(folder), registry.NoResolver, registry.NoPuller)
		}
	},
}

// reportAddresses reports each bad address once. One that is only a fallback for an earlier mirror is a warning,
// and a note if the registry that it means has been asked by then.
func reportAddresses(pass *lint.Pass, hosts *registry.HostsFile) {
	var findings []lint.Finding
	isFallback, asksDockerHub := false, false
	for _, entry := range hosts.Entries() {
		finding := checkAddress(pass, entry)
		same := slices.IndexFunc(findings, func(other lint.Finding) bool {
			return other.Message == finding.Message && other.Subject == finding.Subject
		})
		switch {
		case finding.Message == "" || entry.IsUnknown:
			isFallback = isFallback || entry.Resolves()
			asksDockerHub = asksDockerHub || entry.Resolves() && entry.URL.Host == registry.DockerHubAPI
		case same >= 0:
			findings[same].Related = append(findings[same].Related, see(entry.Span, "the same address")...)
		case asksDockerHub && entry.URL.Host == registry.DockerHub:
			finding.Severity = lint.Note
			finding.Message += "; they get there only after " + registry.DockerHubAPI + " has failed"
			findings = append(findings, finding)
		case isFallback:
			finding.Severity = lint.Warning
			findings = append(findings, finding)
		default:
			findings = append(findings, finding)
		}
	}
	for _, finding := range findings {
		pass.Report(finding)
	}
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
