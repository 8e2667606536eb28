package distro

import (
	"net/url"
	"path"
	"strings"

	"ctrdlint/internal/assemble/plan"
	"ctrdlint/internal/syntax/tomldoc"
	"ctrdlint/internal/syntax/yamldoc"
	"ctrdlint/internal/text"
)

func registriesFile(name string) string { return "/etc/rancher/" + name + "/registries.yaml" }

// writeHosts turns the mirrors of registries.yaml into hosts.toml files, as k3s does.
func writeHosts(node *plan.Machine) {
	nodePath := registriesFile(node.Distribution)
	documents, err := yamldoc.Rendered(contentOf(node, nodePath).File(nodePath))
	if err != nil {
		node.MarkNotChecked(placeOf(node, nodePath), "this registries.yaml is not valid YAML")
	}
	if len(documents) == 0 {
		return
	}
	for _, mirror := range documents[0].Get("mirrors").Members() {
		hosts := mirrorHosts(node, mirror, documents[0].Get("configs"))
		host := strings.NewReplacer("*", "_default", "/", "_").Replace(mirror.Name())
		if len(hosts) > 0 && strings.Trim(host, ".") != "" {
			generate(node, path.Join(rancherDir(node.Distribution), "certs.d", host, "hosts.toml"), hosts)
		}
	}
}

func mirrorHosts(node *plan.Machine, mirror, configs yamldoc.Node) text.Text {
	ignore := func(at yamldoc.Node, what, help string) {
		object(node, plan.InputError{
			Kind: plan.Ignored, Span: at.Span().Origin(), Subject: "mirrors." + mirror.Name(),
			Message: title(node) + " ignores " + what, Help: help,
		})
	}
	for _, member := range mirror.Members() {
		if name := member.Name(); name != "endpoint" && name != "rewrite" && !tomldoc.HasPlaceholder(name) {
			ignore(member, "the key "+name+" of a mirror", "list the mirror's addresses under endpoint")
		}
	}
	var hosts text.Text
	seen := map[string]bool{}
	for _, endpoint := range mirror.Get("endpoint").Items() {
		if tomldoc.HasPlaceholder(endpoint.Text()) {
			continue
		}
		address, isValid := endpointURL(endpoint.Text())
		if !isValid {
			ignore(endpoint, "this endpoint, which is not a valid URL", "write it like https://mirror.example.com:5000")
		} else if !seen[address.String()] {
			seen[address.String()] = true
			hosts = append(hosts, hostTable(address, endpoint, configs.Get(address.Host, "tls"))...)
		}
	}
	return hosts
}

// endpointURL gives an endpoint with no scheme the one that k3s picks.
func endpointURL(endpoint string) (*url.URL, bool) {
	if !strings.Contains(endpoint, "://") {
		endpoint = "//" + endpoint
	}
	address, err := url.Parse(endpoint)
	if err != nil || address.Host == "" {
		return nil, false
	}
	if address.Scheme == "" {
		isLocal := address.Hostname() == "localhost" || strings.HasPrefix(address.Host, "127.") ||
			address.Hostname() == "::1"
		address.Scheme = "https"
		if isLocal && address.Port() != "" && address.Port() != "443" {
			address.Scheme = "http"
		}
	}
	address.Path = strings.TrimSuffix(address.Path, "/")
	return address, true
}

func hostTable(address *url.URL, endpoint, tls yamldoc.Node) text.Text {
	table := text.Derive("[host."+tomldoc.Format(address.String())+"]\n", endpoint.Span())
	set := func(key string, value any, from yamldoc.Node) {
		table = append(table, text.Derive(key+" = "+tomldoc.Format(value)+"\n", from.Span())...)
	}
	set("capabilities", []any{"pull", "resolve"}, endpoint)
	if address.Path != "" && address.Path != "/v2" {
		set("override_path", true, endpoint)
	}
	if authority := tls.Get("ca_file"); authority.Text() != "" {
		set("ca", authority.Text(), authority)
	}
	if skip := tls.Get("insecure_skip_verify"); skip.Bool() {
		set("skip_verify", true, skip)
	}
	return table
}
