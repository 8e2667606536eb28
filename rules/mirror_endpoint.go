package rules

import (
	"fmt"
	"slices"
	"strings"

	"ctrdlint/internal/cri"
	"ctrdlint/internal/registry"
	"ctrdlint/internal/remedy"
	"ctrdlint/internal/symptom"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var mirrorEndpoint = &lint.Rule{
	ID:       "mirror-endpoint",
	Severity: lint.Error,
	Summary:  "An inline mirror has an address that cannot work",
	Explanation: "containerd adds `/v2` only to an endpoint with no path at all, so even a trailing slash sends " +
		"requests to the wrong place. A mirror's own name is the registry as images spell it, with its port and " +
		"with no scheme or path. A single word without a dot or a port is never a registry.",
	Avoid: `[plugins."io.containerd.grpc.v1.cri".registry.mirrors."docker.io"]
endpoint = ["https://mirror.example.com/"]`,
	Prefer: `[plugins."io.containerd.grpc.v1.cri".registry.mirrors."docker.io"]
endpoint = ["https://mirror.example.com"]`,
	Releases: "all",
	Symptoms: []lint.Symptom{symptom.PlainHTTP},
	Fixes:    remedy.By(remedy.TrimEndpointSlash),
	Run: func(pass *lint.Pass) {
		for _, mirror := range settingsOf(pass).Registry().Get("mirrors").Members() {
			checkMirrorName(pass, mirror)
			list := mirror.Get("endpoint")
			for endpoint, span := range cri.Items(list) {
				shown := spell(pass, list.Key(), endpoint)
				finding := lint.Finding{Span: span, Subject: mirror.Name() + " " + shown, Writes: list.Writes()}
				switch address, err := registry.EndpointURL(endpoint); {
				case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
					finding.Message = "the endpoint " + shown + " is not a valid HTTP address"
					finding.Help = `write one address to an item, like "https://mirror.example.com"`
				case address.Path == "/":
					finding.Message = "the endpoint " + shown + " ends in a slash, so containerd does not add /v2"
					finding.Help = "delete the slash"
				case !strings.Contains(address.Path+"/", "/v2/"):
					finding.Severity = lint.Warning
					finding.Message = "the endpoint " + shown + " has a path, so containerd does not add /v2"
					finding.Help = "write the whole path of the registry's API, such as /v2" + strings.TrimSuffix(address.Path, "/")
				default:
					continue
				}
				pass.Report(finding)
			}
		}
	},
}

func checkMirrorName(pass *lint.Pass, mirror *merge.Value) {
	name, mirrors := mirror.Name(), settingsOf(pass).Registry().Get("mirrors")
	finding := lint.Finding{Severity: lint.Warning, Span: mirror.Span(), Subject: name}
	switch isHub := name == registry.DockerHubAPI || registry.IsHubAlias(name); {
	case pass.Result.IsUnknown(name):
		return
	case strings.Contains(name, "/") || strings.Contains(name, "*") && name != "*":
		finding.Message = fmt.Sprintf("no image has the registry %q, so this mirror is never used", name)
		finding.Help = `name the registry alone, such as "docker.io", or "*" for all`
	case isHub && mirrors.Get(registry.DockerHub) == nil:
		finding.Lacks = below(mirrors, registry.DockerHub)
		finding.Message = fmt.Sprintf("the images of Docker Hub have the registry docker.io, so they do not use the "+
			"mirror of %q", name)
		finding.Help = `name it "docker.io"`
	case registry.IsBareWord(name) && name != "*":
		finding.Message = fmt.Sprintf("an image whose name starts with %s/ comes from Docker Hub, so this mirror is "+
			"never used", name)
		finding.Help = "name the registry as its images do, with a dot or a port"
		if host := endpointWithPort(mirror); host != "" {
			finding.Help = fmt.Sprintf("name it %q, as its images do", host)
		}
	case endpointWithPort(mirror) != "" && mirrors.Get(endpointWithPort(mirror)) == nil:
		host := endpointWithPort(mirror)
		finding.Severity, finding.Lacks = lint.Note, below(mirrors, host)
		finding.Message = fmt.Sprintf("the mirror of %q does not serve images that are named with the port", name)
		finding.Help = fmt.Sprintf("name it %q if they are", host)
	default:
		return
	}
	pass.Report(finding)
}

// endpointWithPort returns the host of an endpoint that is the mirrored registry itself on a port of its own, or "".
func endpointWithPort(mirror *merge.Value) string {
	for _, endpoint := range mirror.Get("endpoint").Strings() {
		address, err := registry.EndpointURL(endpoint)
		if err == nil && address.Hostname() == mirror.Name() && !slices.Contains([]string{"", "80", "443"}, address.Port()) {
			return address.Host
		}
	}
	return ""
}
