package rules

import (
	"fmt"
	"strings"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/registry"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var registryAuthHost = &lint.Rule{
	ID:       "registry-auth-host",
	Severity: lint.Warning,
	Summary:  "Credentials or TLS keys are filed under a host that is never contacted",
	Explanation: "containerd looks them up by the host and port that it connects to, with no scheme or path. For " +
		"Docker Hub that is `registry-1.docker.io`, and for a mirror the mirror's own address. There is no " +
		"wildcard, and `:443` counts only where an address spells it. Values under the name of a registry whose " +
		"mirror has none are a note.",
	Avoid: "[plugins.\"io.containerd.grpc.v1.cri\".registry.configs.\"docker.io\".auth]\nusername = \"ci\"",
	Prefer: `[plugins."io.containerd.grpc.v1.cri".registry.configs."registry-1.docker.io".auth]
username = "ci"`,
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.Unauthorized, symptom.AccessDenied, symptom.UnknownAuthority},
	Fixes:    remedy.By(remedy.UseContactedHost),
	Run: func(pass *lint.Pass) {
		filed := map[string]bool{}
		var hosts []string
		var tables []*merge.Value
		add := func(host string, table *merge.Value) {
			hosts, tables, filed[host] = append(hosts, host), append(tables, table), true
		}
		for host, auth := range pullerOf(pass).Credentials() {
			add(host, auth)
		}
		for _, config := range settingsOf(pass).Registry().Get("configs").Members() {
			if config.Get("tls") != nil && config.Get("auth") == nil {
				add(config.Name(), config.Get("tls"))
			}
		}
		if len(hosts) == 0 || !usesCRI(pass) {
			return
		}
		contacted := contactedHosts(pass)
		for i, host := range hosts {
			meant := hostMeant(host, tables[i].Name(), contacted)
			finding := lint.Finding{
				Message: fmt.Sprintf("containerd never connects to %q, so these values go unused", host),
				Span:    tables[i].Span(), Subject: host, Help: fmt.Sprintf("file them under %q, in registry.configs", meant),
			}
			switch {
			case pass.Result.IsUnknown(tables[i].Name()) || pass.Result.IsUnknown(host):
			case strings.Contains(host, "*"):
				finding.Help = "file them under each host that needs them; registry.configs has no wildcard"
				pass.Report(finding)
			case meant != host && !filed[meant]:
				pass.Report(finding)
			default:
				reportUnservedEndpoint(pass, host, tables[i], filed)
			}
		}
	},
}

// reportUnservedEndpoint notes values that are filed under a mirrored registry, while its mirror has none.
func reportUnservedEndpoint(pass *lint.Pass, host string, table *merge.Value, filed map[string]bool) {
	endpoints := settingsOf(pass).Registry().Get("mirrors", host, "endpoint")
	for endpoint, span := range cri.Items(endpoints) {
		address, err := registry.EndpointURL(endpoint)
		if err != nil || filed[address.Host] {
			return
		}
		if table.Name() != "tls" || address.Scheme == "https" {
			pass.Report(lint.Finding{
				Severity: lint.Note, Span: table.Span(), Subject: host, Related: see(span, "the mirror"),
				Message: fmt.Sprintf("these values apply to %s itself, and not to its mirror %s", host, address.Host),
				Help:    fmt.Sprintf("if the mirror needs them, file them under %q too", address.Host), Fixes: []remedy.Fix{},
			})
			return
		}
	}
}

// contactedHosts returns the hosts that mirrors and hosts.toml files name: each under itself, and under its name
// without the port.
func contactedHosts(pass *lint.Pass) map[string]string {
	contacted := map[string]string{}
	add := func(host string) {
		if name, _ := registry.SplitPort(host); contacted[name] == "" {
			contacted[name] = host
		}
		contacted[host] = host
	}
	for _, mirror := range settingsOf(pass).Registry().Get("mirrors").Members() {
		if mirror.Name() != registry.DockerHub {
			add(mirror.Name())
		}
		for _, endpoint := range mirror.Get("endpoint").Strings() {
			if address, err := registry.EndpointURL(endpoint); err == nil {
				add(address.Host)
			}
		}
	}
	for _, folder := range hostsFiles(pass) {
		for _, entry := range folder.Hosts.Entries() {
			add(entry.URL.Host)
		}
	}
	return contacted
}

// hostMeant returns the host that a name in the registry tables stands for.
func hostMeant(host, tableName string, contacted map[string]string) string {
	if host == "" {
		// An auths key such as example.com:5000 parses as a scheme with no host.
		return tableName
	}
	if _, rest, found := strings.Cut(host, "://"); found {
		host = rest
	}
	host, _, _ = strings.Cut(host, "/")
	switch {
	case contacted[host] != "":
		return contacted[host]
	case registry.IsHubAlias(host):
		return registry.DockerHubAPI
	default:
		return strings.TrimSuffix(host, ":443")
	}
}
