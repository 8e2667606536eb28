package rules

import (
	"net/url"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/profile"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/lint"
	"ctrdlint/merge"
)

var registryConflict = &lint.Rule{
	ID:       "registry-conflict",
	Severity: lint.Error,
	Summary:  "The registry settings stop CRI",
	Explanation: "CRI refuses `config_path` beside inline `mirrors`, and on 1.x beside `configs.*.tls`; `configs.*.auth` is fine. " +
		"On 2.2.0 and 2.2.1 even the default `config_path` clashes. It also refuses an `auths` key that is no URL, such as an IP address with a port.",
	Avoid:    "[plugins.\"io.containerd.grpc.v1.cri\".registry]\nconfig_path = \"/etc/containerd/certs.d\"\nmirrors.\"docker.io\".endpoint = [\"https://mirror.example.com\"]",
	Prefer:   "# The mirror goes into certs.d/docker.io/hosts.toml\n[plugins.\"io.containerd.grpc.v1.cri\".registry]\nconfig_path = \"/etc/containerd/certs.d\"",
	Releases: "all",
	Run: func(pass *lint.Pass) {
		if !usesCRI(pass) {
			return
		}
		table, plugin := settingsOf(pass).Registry(), criPart(pass, keys.Images)
		configPath := table.Get("config_path")
		clash := func(what string, value *merge.Value) {
			finding := lint.Finding{
				Message: what + " cannot stand beside config_path", Span: value.Span(), Subject: what, Related: see(configPath.Span(), "config_path"),
				Help: "move these settings into hosts.toml files under config_path; `ctrdlint migrate` can write them",
			}
			if defect := profile.DefaultPathWithMirrors; has(pass, defect.Affected) && configPath.Text() == profile.DefaultCertsPath {
				finding.Message += ", which this release sets by default"
				finding.Help += "; or upgrade to " + defect.Fixed
			}
			failPlugin(pass, plugin, finding)
		}
		if mirrors := table.Get("mirrors").Members(); len(mirrors) > 0 && configPath.Text() != "" {
			clash("registry.mirrors", mirrors[0])
		}
		for _, config := range table.Get("configs").Members() {
			if config.Get("tls") != nil && configPath.Text() != "" {
				clash("registry.configs.*.tls", config.Get("tls"))
				break
			}
		}
		for _, auth := range table.Get("auths").Members() {
			if _, err := url.Parse(auth.Name()); err != nil && !tomldoc.HasPlaceholder(auth.Name()) {
				failPlugin(pass, plugin, lint.Finding{
					Message: "this key of registry.auths is not a URL", Span: auth.Span(), Subject: "registry.auths", Help: "start it with https://",
				})
			}
		}
	},
}
