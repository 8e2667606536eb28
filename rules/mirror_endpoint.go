package rules

import (
	"fmt"
	"strings"

	"ctrdlint/internal/registry"
	"ctrdlint/lint"
)

var mirrorEndpoint = &lint.Rule{
	ID:       "mirror-endpoint",
	Severity: lint.Error,
	Summary:  "An inline mirror has an address that cannot work",
	Explanation: "containerd adds `/v2` only to an endpoint with no path at all, so even a trailing slash sends requests to the wrong place. " +
		"A mirror's own name is the registry as images spell it, with no scheme or path.",
	Avoid:    "[plugins.\"io.containerd.grpc.v1.cri\".registry.mirrors.\"docker.io\"]\nendpoint = [\"https://mirror.example.com/\"]",
	Prefer:   "[plugins.\"io.containerd.grpc.v1.cri\".registry.mirrors.\"docker.io\"]\nendpoint = [\"https://mirror.example.com\"]",
	Releases: "all",
	Run: func(pass *lint.Pass) {
		for _, mirror := range settingsOf(pass).Registry().Get("mirrors").Members() {
			if name := mirror.Name(); strings.Contains(name, "/") || strings.Contains(name, "*") && name != "*" {
				pass.Report(lint.Finding{
					Severity: lint.Warning, Message: fmt.Sprintf("no image has the registry %q, so this mirror is never used", name),
					Span: mirror.Span(), Subject: name, Help: `name the registry alone, such as "docker.io", or "*" for all`,
				})
			}
			list := mirror.Get("endpoint")
			for endpoint, span := range items(list) {
				shown := spell(pass, list.Key(), endpoint)
				finding := lint.Finding{Span: span, Subject: mirror.Name() + " " + shown, Writes: list.Writes()}
				switch address, err := registry.EndpointURL(endpoint); {
				case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
					finding.Message, finding.Help = "the endpoint "+shown+" is no HTTP address", `write one address to an item, like "https://mirror.example.com"`
				case address.Path == "/":
					finding.Message, finding.Help = "the endpoint "+shown+" ends in a slash, so containerd does not add /v2", "delete the slash"
				case !strings.Contains(address.Path+"/", "/v2/"):
					finding.Severity, finding.Message = lint.Warning, "the endpoint "+shown+" has a path, so containerd does not add /v2"
					finding.Help = "write the whole path of the registry's API, such as /v2" + strings.TrimSuffix(address.Path, "/")
				default:
					continue
				}
				pass.Report(finding)
			}
		}
	},
}
